#!/usr/bin/env bash
# Uploads the type's package and deploys template/provider.yaml with the AWS CLI.
# Usage: deploy.sh BUCKET STACK [Parameter=value ...]
set -euo pipefail
cd "$(dirname "$0")/.."

bucket=${1:-} stack=${2:-}
if [ -z "$bucket" ] || [ -z "$stack" ]; then
  echo "usage: make deploy BUCKET=an-s3-bucket-in-this-region [STACK=name] [PARAMETERS='Name=value ...']" >&2
  exit 2
fi
shift 2
command -v aws >/dev/null || { echo "make deploy needs the AWS CLI (aws) on PATH" >&2; exit 2; }

# The key follows the content: CloudFormation registers a new version only for a new key.
package=dist/community-eks-upgrade.zip
sum=$({ sha256sum "$package" 2>/dev/null || shasum -a 256 "$package"; } | cut -c1-16)
url="s3://$bucket/eks-upgrade/community-eks-upgrade-$sum.zip"

aws s3 cp "$package" "$url"
aws cloudformation deploy --stack-name "$stack" --template-file template/provider.yaml \
  --capabilities CAPABILITY_IAM --no-fail-on-empty-changeset \
  --parameter-overrides "HandlerPackage=$url" "$@"

output() {
  aws cloudformation describe-stacks --stack-name "$stack" --output text \
    --query "Stacks[0].Outputs[?OutputKey=='$1'].OutputValue"
}
configuration=$(output TypeConfiguration)
aws cloudformation set-type-configuration --type RESOURCE --type-name Community::EKS::Upgrade \
  --configuration "$configuration" >/dev/null
echo "Community::EKS::Upgrade is installed. It acts as $(output ExecutionRoleArn)."
