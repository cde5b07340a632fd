PYTHON ?= python3

# Every requirements.txt gets a virtualenv beside it, and every package.json its node_modules, so a new example needs no line here.
SOURCES := cmd spec engine approvals reports examples
find_source = $(shell find $(wildcard $(SOURCES)) \( -name '.*' -o -name node_modules \) -prune -o -name '$(1)' -print)
VENVS = $(patsubst %/requirements.txt,%/.venv/installed,$(call find_source,requirements.txt))
NODE_MODULES = $(patsubst %/package.json,%/node_modules/.installed,$(call find_source,package.json))
GO_FILES = $(call find_source,*.go)
PYTHON_FILES = $(call find_source,*.py) $(wildcard .ci/real-model/*.py)
INTEGRATION_FILES = $(shell grep -l '^//go:build.*integration' $(call find_source,*_test.go))
# The packages with code for another system, which CI can check but not run.
PER_SYSTEM := ./engine/internal/process ./engine/record ./cmd/preflight/internal/suitefile
LINTERS := .ci/.venv/bin
NODE_VERSION := 24.16.0
WITH_NODE := PATH="$(CURDIR)/bin/node/bin:$$PATH"
TEMPORAL_VERSION := 1.7.0
ACTIONLINT_VERSION := 1.7.12
TEMPORAL := bin/temporal-$(TEMPORAL_VERSION)
ACTIONLINT := bin/actionlint-$(ACTIONLINT_VERSION)
WITH_TOOLS := PATH="$(CURDIR)/bin/node/bin:$(CURDIR)/$(TEMPORAL)/bin:$(CURDIR)/$(ACTIONLINT)/bin:$$PATH"
INTEGRATE := $(WITH_TOOLS) go test -count=1 -timeout 30m -tags integration -run '^TestIntegration'
# These keep every core busy, so they run alone. Beside them, Temporal's server misses its heartbeats.
SCRIPTS := ./cmd/preflight/e2e/scripts/

.PHONY: build test race integration bench lint lint-go lint-python

build:
	CGO_ENABLED=0 go build -trimpath -o bin/preflight ./cmd/preflight

# Needs only Go.
test:
	go test -count=1 ./...

# Needs a C compiler.
race:
	go test -count=1 -race ./engine/... ./approvals/... ./spec/... ./reports/...

# Tests against third-party packages. One with another name would never run, so that is an error.
integration: $(VENVS) $(NODE_MODULES) $(TEMPORAL)/bin/temporal $(ACTIONLINT)/bin/actionlint
	@if grep -H '^func Test' $(INTEGRATION_FILES) | grep -vE ':func Test(Integration|Main\()'; then \
		echo 'Name these TestIntegration..., as they have the integration build tag.' >&2; exit 1; fi
	$(INTEGRATE) $(filter-out $(SCRIPTS),$(addprefix ./,$(sort $(dir $(INTEGRATION_FILES)))))
	$(INTEGRATE) $(SCRIPTS)

# Outside CI: Preflight's overhead, beside xargs starting the same program.
bench:
	go test -tags bench -count=1 -timeout 60m -run '^$$' -bench . -benchtime 1x ./cmd/preflight/e2e/speed

lint: lint-go lint-python

# Needs golangci-lint; .ci/run names the version.
lint-go:
	golangci-lint run ./...
	go vet -tags integration,bench,soak ./...
	GOOS=windows go vet $(PER_SYSTEM)
	GOOS=darwin go vet $(PER_SYSTEM)
	@echo gofmt -d; gofmt -d $(GO_FILES)

lint-python: .ci/.venv/installed .ci/real-model/.venv/installed $(VENVS)
	$(LINTERS)/ruff check --config .ci/ruff.toml $(PYTHON_FILES)
	$(LINTERS)/ruff format --diff --config .ci/ruff.toml $(PYTHON_FILES)
	bash .ci/typecheck $(LINTERS)/mypy $(PYTHON_FILES)

%/.venv/installed: %/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

# Needs micromamba or npm, of any version.
bin/node/bin/node:
	bash .ci/install-node $(NODE_VERSION) bin/node

# Needs micromamba, or a temporal on PATH: go install refuses its module.
$(TEMPORAL)/bin/temporal:
	bash .ci/install-tool $@ $(TEMPORAL_VERSION) temporalio-cli

$(ACTIONLINT)/bin/actionlint:
	bash .ci/install-tool $@ $(ACTIONLINT_VERSION) actionlint github.com/rhysd/actionlint/cmd/actionlint

%/node_modules/.installed: %/package.json %/package-lock.json | bin/node/bin/node
	@if grep -q '"resolved": "http' $*/package-lock.json; then \
		echo '$*/package-lock.json names a registry. Run: npm install --omit-lockfile-registry-resolved' >&2; exit 1; fi
	cd $* && $(WITH_NODE) npm ci --no-audit --no-fund --no-update-notifier
	mkdir -p $(@D) && touch $@

# Outside CI: a real model through the proxy, as judge and as user, recorded and replayed. Needs micromamba and Hugging Face.
.PHONY: real-model
real-model: build .ci/real-model/.venv/installed cmd/preflight/e2e/protocols/testdata/model/.venv/installed
	bash .ci/real-model/run .ci/real-model/.venv/bin/python cmd/preflight/e2e/protocols/testdata/model/.venv/bin/python

# Static archives and their checksums, in dist/. Needs tar, zip and sha256sum or shasum.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
.PHONY: dist
dist:
	bash .ci/dist dist '$(VERSION)' $(PLATFORMS)

# Outside CI: 100,000 trials in one process, which must leak nothing.
.PHONY: soak
soak:
	go test -tags soak -count=1 -timeout 120m -v -run '^TestALongRun' ./cmd/preflight/e2e/durability

# Outside CI, as it fetches Go's vulnerability database.
GOVULNCHECK_VERSION := 1.10.0
.PHONY: vulncheck
vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v$(GOVULNCHECK_VERSION) ./...
