#!/usr/bin/env bash
# Uploads the packages in dist/ and deploys template/provider.yaml with the AWS CLI.
# Usage: deploy.sh BUCKET STACK type|function|both [Parameter=value ...]
set -euo pipefail
cd "$(dirname "$0")/.."

bucket=${1:-} stack=${2:-} front_ends=${3:-}
if [[ -z $bucket || -z $stack || ! $front_ends =~ ^(type|function|both)$ ]]; then
  echo "usage: make deploy BUCKET=an-s3-bucket-in-this-region [FRONT_ENDS=type|function|both] [STACK=name] [PARAMETERS='Name=value ...']" >&2
  exit 2
fi
shift 3
command -v aws >/dev/null || { echo "make deploy needs the AWS CLI (aws) on PATH" >&2; exit 2; }

# upload NAME prints the key. It follows the content: CloudFormation takes new code only under a new key.
upload() {
  local file=dist/$1.zip key
  key=eks-upgrade/$1-$({ sha256sum "$file" 2>/dev/null || shasum -a 256 "$file"; } | cut -c1-16).zip
  aws s3 cp --only-show-errors "$file" "s3://$bucket/$key" >&2 && echo "$key"
}
output() {
  aws cloudformation describe-stacks --stack-name "$stack" --output text \
    --query "Stacks[0].Outputs[?OutputKey=='$1'].OutputValue"
}

# A front end that is not named stays as it is: stacks may be using it.
parameters=()
if [[ $front_ends != function ]]; then
  key=$(upload community-eks-upgrade)
  parameters+=("HandlerPackage=s3://$bucket/$key")
fi
if [[ $front_ends != type ]]; then
  key=$(upload custom-resource)
  parameters+=("FunctionBucket=$bucket" "FunctionKey=$key")
fi
relay=$(upload kube-relay)

aws cloudformation deploy --stack-name "$stack" --template-file template/provider.yaml \
  --capabilities CAPABILITY_IAM --no-fail-on-empty-changeset --parameter-overrides "${parameters[@]}" "$@"
aws cloudformation set-stack-policy --stack-name "$stack" --stack-policy-body file://template/provider-policy.json

if [[ $front_ends != function ]]; then
  configuration=$(output TypeConfiguration)
  aws cloudformation set-type-configuration --type RESOURCE --type-name Community::EKS::Upgrade --configuration "$configuration" >/dev/null
  echo "Community::EKS::Upgrade is installed."
fi
if [[ $front_ends != type ]]; then
  echo "Custom::EKSUpgrade is installed, with ServiceToken: $(output ServiceToken)"
fi
echo "The handler's role is $(output ExecutionRoleArn)"
echo "For template/relay.yaml: Bucket=$bucket Key=$relay"
