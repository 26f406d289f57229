#!/usr/bin/env bash
# Adds to dist/ an archive of the CLI and the simulator for each platform, and the checksums of all.
# Usage: dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."
version=$1
shift

rm -rf build/dist dist/*.tar.gz
for platform; do
  name=eks-upgrade-$version-${platform/\//-}
  mkdir -p "build/dist/$name"
  # The simulator looks for the handler, registry-type, and for the CLI beside itself.
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -tags lambda.norpc \
    -ldflags "-s -w -X main.version=$version" -o "build/dist/$name/" ./cmd/eks-upgrade ./cmd/eks-upgrade-sim ./cmd/registry-type
  cp -R LICENSE README.md docs samples schema template test/sim/shop.yaml "build/dist/$name"
  find "build/dist/$name" -name '*.go' -delete
  tar -C build/dist -czf "dist/$name.tar.gz" "$name"
done

cd dist
echo "$version" >VERSION
{ sha256sum ./*.zip ./*.tar.gz VERSION 2>/dev/null || shasum -a 256 ./*.zip ./*.tar.gz VERSION; } >SHA256SUMS
cat SHA256SUMS
