TERRAFORM := terraform=1.15.5
INCUMBENT := terraform-provider-postgresql=1.26.0
ALL_TOOLS := postgresql=18 PGREPL_PG14_BIN:postgresql=14 $(TERRAFORM) $(INCUMBENT) pgbouncer pg_partman sshd gpg

# One setting for the tests and the provider that they build lets both share the build cache.
export CGO_ENABLED := 0

# Tests mostly wait for terraform and the server, so more run at once than there are cores.
GO_TEST = go test -count=1 -timeout=30m -parallel=$(PARALLEL) $(TESTFLAGS)
PARALLEL ?= 8
# MARKED=1 narrows the tests of another major to those that pgtest.AlsoOn marks for it.
tests_on = $(if $(MARKED),scripts/marked-tests $(1) $(GO_TEST) -short $(2),$(GO_TEST) -short $(2) ./...)
FUZZTIME ?= 30s
# The PostgreSQL major under the tests of OpenTofu and of the oldest Terraform.
CLI_SERVER ?= 18

GENERATE_DOCS = scripts/with PATH:$(TERRAFORM) -- go tool tfplugindocs generate --provider-name postgresql

OLDER_SERVERS := test-pg14 test-pg15 test-pg16 test-pg17

# Two targets must not install the same program at once.
.NOTPARALLEL:

.PHONY: help build install demo test test-unit test-matrix test-versions test-tools $(OLDER_SERVERS) test-pg19 test-opentofu test-oldest-terraform \
	test-race test-walks test-switchover test-release bench fuzz lint vulncheck docs docs-check release

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build ./terraform-provider-postgresql
	go build -ldflags '-s -w' -o terraform-provider-postgresql .

install: ## Install it for terraform and tofu as terraform.local/pgrepl/postgresql
	@scripts/install

demo: ## Show replication between disposable servers
	@scripts/with postgresql terraform -- go run ./internal/dev/demo

# The quick suite leaves out the tests that pgtest.Long marks.
test: ## Run all but the longest tests on a disposable server (TESTFLAGS='-run Import -v'; EXTRAS=1 as test-tools)
	PGREPL_SUITE=$(if $(EXTRAS)$(TESTFLAGS),all,quick) scripts/with $(if $(EXTRAS),$(ALL_TOOLS),postgresql terraform) -- \
		$(GO_TEST) $(if $(EXTRAS),-tags extras) ./...

test-unit: ## Run the tests that need no server and no terraform
	PGREPL_SUITE=unit $(GO_TEST) ./...

test-matrix: test-tools test-versions ## Test on PostgreSQL 14 to 19, OpenTofu and Terraform 1.5

test-versions: $(OLDER_SERVERS) test-pg19 test-opentofu test-oldest-terraform

# The build tag cannot be "tools": hashicorp/hcl has a file under that one that does not compile.
test-tools: ## Run every test on 18, with those that need PgBouncer, sshd, pg_partman and other programs
	$(MAKE) test EXTRAS=1

$(OLDER_SERVERS): test-pg%:
	scripts/with postgresql=$* $(TERRAFORM) -- $(call tests_on,$*)

# The tag adds the tests that pair 19 with an older server.
test-pg19:
	scripts/with postgresql=19 PGREPL_PG14_BIN:postgresql=14 PGREPL_PG18_BIN:postgresql=18 $(TERRAFORM) -- $(call tests_on,19,-tags pg19)
ifndef MARKED
	for major in 14 18; do scripts/with postgresql=19 $(TERRAFORM) -- \
		$(GO_TEST) -run '^TestWalk$$' ./internal/acceptance/walk -walk.publisher="$$(scripts/tool postgresql=$$major)" || exit; done
endif

test-opentofu:
	scripts/with postgresql=$(CLI_SERVER) opentofu=1.11.5 -- $(GO_TEST) -run '^TestMainPath' ./...

test-oldest-terraform:
	scripts/with postgresql=$(CLI_SERVER) terraform=1.5.7 -- $(GO_TEST) -run '^TestMainPath' ./...

# The detector needs cgo, and so a C compiler. The tests then build the provider with it too.
test-race: export CGO_ENABLED := 1
test-race: ## Run the tests with the race detector, in the provider's own process too
	scripts/with postgresql=18 $(TERRAFORM) -- $(GO_TEST) -race -timeout=120m ./...

test-walks: ## Take the long random walks on PostgreSQL 14 to 19, and play every kind of move
	scripts/walk
	scripts/walk --schema
	scripts/with postgresql=18 $(TERRAFORM) -- $(GO_TEST) -timeout=120m -run '^TestEveryKind$$' ./internal/acceptance/walk -walk.kinds

test-switchover: ## Compare schemas across all versions, and switch over many times under writers and with every fault at every step
	scripts/schema-proof
	scripts/sync-schema-proof
	scripts/switchover-proof

test-release: ## Verify a release for all six platforms; test-tools builds only this machine's
	PGREPL_ALL_TARGETS=1 scripts/with postgresql terraform gpg -- \
		$(GO_TEST) -tags extras -run '^TestRelease' ./internal/acceptance

bench: ## Compare with cyrilgdn/postgresql and measure scaling (BENCHFLAGS=-h)
	@scripts/with postgresql=17 $(TERRAFORM) $(INCUMBENT) -- go run ./internal/dev/bench $(BENCHFLAGS)

fuzz: ## Run each fuzz target for FUZZTIME, some against a disposable server
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' internal); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\).*/\1/p' $$file); do \
			echo "$$target"; scripts/with postgresql -- go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 2s ./$$(dirname $$file); \
		done; \
	done

# With one cache for several checkouts, golangci-lint reports the files of another.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/golangci-lint
lint: ## Check the Go code and the workflows
	go vet -tags extras,pg19 ./...
	scripts/with golangci-lint=2.12.2 -- golangci-lint run
	scripts/with actionlint=1.7.12 -- actionlint .github/workflows/*.yml

vulncheck: ## Look for known vulnerabilities in the code that the provider calls (needs vuln.go.dev)
	go tool govulncheck .

docs: ## Generate docs/ from templates/, examples/ and the schema
	$(GENERATE_DOCS)

docs-check: ## Fail if docs/ is not what `make docs` writes
	@set -e; fresh=$$(mktemp -d .docs-check.XXXXXX); trap 'rm -rf $$fresh' EXIT; \
	$(GENERATE_DOCS) --rendered-website-dir $$fresh >/dev/null; \
	diff -ru docs $$fresh || { echo "docs/ is out of date: run 'make docs'." >&2; exit 1; }

release: ## Write signed zips for a registry to dist/ (GPG_FINGERPRINT=...)
	@scripts/release
