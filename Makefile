# `make run` and `make test` need Go and Node, and set up the rest themselves.

GOLANGCI_VERSION := 2.12.2
GOLANGCI := .tools/golangci-lint-$(GOLANGCI_VERSION)

VERSION ?= $(shell git describe --tags --match 'v*' --dirty 2>/dev/null || echo "0.1.0+$$(git rev-parse --short HEAD 2>/dev/null || echo source)")
BUILD := CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)"

# Root installs for everyone, and anyone else for themselves.
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

FUZZTIME ?= 2m
ROUNDS ?= 3
SOAKTIME ?= 10m
SOAKSESSIONS ?= 1000

.PHONY: build run cluster test test-slow lint fuzz soak bench screenshot install dist clean web system-packages
.NOTPARALLEL:

build: web
	$(BUILD) -o bin/panemux ./cmd/panemux

# Flags for serve go in ARGS.
run: build
	@exec bin/panemux serve $(ARGS)

# NATS, two hubs, a balancer and three hosts, on loopback.
cluster: build
	@scripts/test-packages cluster
	@exec scripts/cluster bin/panemux

web: node_modules/.package-lock.json
	npm run --silent vendor

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

system-packages:
	@scripts/test-packages

test: system-packages lint build
	go test -race -short -parallel 3 -timeout 30m ./...
	npm test

# What takes minutes or gigabytes: large transfers, idle connections, a real nginx and Podman, many SSH clients.
test-slow: build
	@scripts/test-packages slow
	@scripts/test-agents
	GOOS=darwin go build ./...
	go test -tags slow -parallel 3 -timeout 60m -skip '^TestSoak$$' ./...
	npm run test:slow

# With the flags of BUILD, the two compile each package once.
lint: web $(GOLANGCI)
	CGO_ENABLED=0 GOFLAGS=-trimpath $(GOLANGCI) run
	npm run --silent lint

# conda-forge's build saves minutes of compiling.
$(GOLANGCI):
	command -v micromamba >/dev/null && micromamba create -qy -p "$(CURDIR)/.tools/lint" -c conda-forge golangci-lint=$(GOLANGCI_VERSION) || \
		GOBIN="$(CURDIR)/.tools/lint/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)
	mv .tools/lint/bin/golangci-lint $@
	rm -rf .tools/lint

# Runs each fuzz target in turn, for FUZZTIME.
fuzz:
	@set -e; for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

soak: web
	go test -tags slow -timeout 0 -v -count 1 -run '^TestSoak$$' ./integration -soak $(SOAKTIME) -soak-sessions $(SOAKSESSIONS)

# Peers are taken from PATH, or from conda-forge where there is micromamba. BENCH picks measures by name, and DOOR by door.
bench: web system-packages
	@[ -d .tools/peers ] || ! command -v micromamba >/dev/null || micromamba create -qy -p "$(CURDIR)/.tools/peers" -c conda-forge tmux ttyd openssh zellij
	@cd integration/bench && PATH="$(CURDIR)/.tools/peers/bin:$$PATH:/usr/sbin" CGO_ENABLED=0 go test -tags bench -timeout 2h -run '$(BENCH)' -rounds $(ROUNDS) -door '$(DOOR)' $(ARGS)

screenshot: system-packages build
	npm run screenshot

install: build
	scripts/install bin/panemux "$(PREFIX)" "$(DESTDIR)"

# Needs GNU tar and dpkg-deb.
dist: build
	scripts/dist $(VERSION)

clean:
	rm -rf bin dist .tools node_modules test-results wsbridge/web/app/third_party wsbridge/web/app/bundle
