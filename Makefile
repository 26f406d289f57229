TOOLS_DIR ?= $(CURDIR)/.tools
export TOOLS_DIR
export PATH := $(TOOLS_DIR)/bin:$(PATH)

GO_BUILD := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w'
LAMBDA_BUILD := GOOS=linux GOARCH=amd64 $(GO_BUILD) -tags lambda.norpc
SIM := build/eks-upgrade-sim/eks-upgrade-sim
STACK ?= eks-upgrade-provider

# The simulator runs the handler on this machine, which Lambda's build fits only on Linux x86-64.
ifeq ($(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH),linux/amd64)
HANDLER := bin/bootstrap
else
HANDLER := build/registry-type/bootstrap
endif

.PHONY: build demo test lint contract docs package deploy clean FORCE

build: bin/bootstrap $(SIM)

# Go's own cache decides what is stale.
bin/bootstrap: FORCE
	$(LAMBDA_BUILD) -o $@ ./cmd/registry-type
build/registry-type/bootstrap: FORCE
	$(GO_BUILD) -o $@ ./cmd/registry-type
$(SIM): FORCE
	$(GO_BUILD) -o $@ ./cmd/eks-upgrade-sim

demo: $(HANDLER) $(SIM)
	@$(SIM) demo --handler $(HANDLER)

# Without a conda client the lab's tests are skipped, loudly; in CI that is a failure.
# The compiler settings are the handler's, so that one build of the SDK serves both.
test:
	scripts/tools.sh lab || { test $$? = 3 && test -z "$$CI"; }
	CGO_ENABLED=0 go test -trimpath -count=1 -timeout 18m ./...

lint:
	scripts/tools.sh lint
	CGO_ENABLED=0 go vet -trimpath ./...
	CGO_ENABLED=0 GOFLAGS="$$(go env GOFLAGS) -trimpath" golangci-lint run
	cfn-lint --registry-schemas schema --template $$(grep -rl --include='*.yaml' '^Resources:' template test)

contract: $(HANDLER) $(SIM)
	test/contract/run $(SIM) $(HANDLER)

docs:
	go test ./schema -update

package: bin/bootstrap
	go run ./scripts/package dist/community-eks-upgrade.zip

deploy: package
	scripts/deploy.sh "$(BUCKET)" "$(STACK)" $(PARAMETERS)

clean:
	rm -rf bin build dist
