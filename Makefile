# Debian's and Ubuntu's names for what running and testing need.
RUN_PACKAGES  = bubblewrap
TEST_PACKAGES = $(RUN_PACKAGES) runc busybox git gcc libc6-dev libseccomp-dev python3 nodejs pre-commit vim curl strace
TEST_PACKAGES += gdb openssh-client git-lfs python3-venv ruby ruby-bundler systemd tmux less procps util-linux 'npm?' 'cargo?' 'elixir?'
TEST_PACKAGES += maven default-jdk-headless libmaven-compiler-plugin-java junit5 chromium
TEST_PACKAGES += man-db fontconfig media-types netbase tzdata openssl default-jre-headless libnss-systemd iproute2
TEST_PACKAGES += openssh-server postgresql musl-tools
TEST_PACKAGES += socat ripgrep
SUITE_PACKAGES = $(TEST_PACKAGES) bzip2 chromium default-jdk-headless file g++ gpg lsb-release make maven patch perl pkgconf unzip wget xz-utils
SUITE_PACKAGES += python3 libpython$(shell /usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_python_version())')-testsuite
VM_PACKAGES   = qemu-system-x86 qemu-system-arm mmdebstrap debian-archive-keyring e2fsprogs kmod git openssl

# What Debian lacks, as scripts/install-tools.sh spells it.
TEST_TOOLS  = conda:bun=1.3.11 conda:deno=2.8.0 conda:dotnet-sdk=10.0.401 conda:gradle=9.3.1 npm:pnpm@12.31.0
TEST_TOOLS += conda:kubernetes-server=1.34.3 conda:kubernetes-client=1.34.3 conda:etcd=3.4.16 conda:nvim=0.12.2

TEST_TOOLS += npm:@anthropic-ai/claude-code@2.1.358 npm:@openai/codex@0.177.4 npm:@google/gemini-cli@0.72.0
TEST_TOOLS += conda:docker-compose=5.5.1
TEST_TOOLS += npm:@anthropic-ai/sandbox-runtime@0.0.84

GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
PLATFORMS     = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

export CGO_ENABLED = 0
# Releases need this, and with it everywhere each package is compiled once.
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

.PHONY: build example packages test test-suites test-vm lint cross dist check-install bench golden

build:
	go build -o bin/cordonc ./cmd/cordonc

example: build
	@sh scripts/install-packages.sh $(RUN_PACKAGES)
	bin/cordonc run examples/hello/policy.hcl -- sh hello.sh

packages:
	@sh scripts/install-packages.sh $(TEST_PACKAGES)
	@sh scripts/install-tools.sh $(TEST_TOOLS)

test: packages
	go test $(TEST_FLAGS) ./...

# What takes too long for CI: more random cases, slow tools as each user, and Python's and Go's own tests, which
# must end the same with and without the supervisor. Those spend most of their time asleep.
test-suites: packages cross
	@sh scripts/install-packages.sh $(SUITE_PACKAGES)
	go test ./internal/testenv/conformance -cases 200
	go test ./cmd/cordonc -v -timeout 60m -parallel 4 -suites

# Real kernels, under QEMU. CONTRIBUTING.md explains the variables, which go as typed.
test-vm:
	@sh scripts/install-packages.sh $(VM_PACKAGES)
	@go test ./internal/testenv/vm -v -count 1 -timeout 0 -run '^TestGuest$$/^($(or $(GUEST),.*))$$' \
		-vm -place '$(PLACE)' -engine '$(ENGINE)' -package '$(PKG)' -tests '$(value RUN)' -script '$(abspath $(SCRIPT))'

lint:
	go vet ./...
	$(or $(shell command -v golangci-lint),go run $(GOLANGCI_LINT)) run

# The tests only check types on these platforms. This compiles and links, without optimising, which would double the time.
cross:
	set -e; for platform in linux/arm64 darwin/arm64 windows/amd64; do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -gcflags='all=-N -l -dwarf=false' ./...; \
	done

dist:
	sh scripts/dist.sh dist $(PLATFORMS)

check-install:
	sh scripts/check-install.sh

bench:
	go test ./bench -run '^$$' -bench . -timeout 60m

# Rewrites the project's own goldens and generated docs.
golden:
	UPDATE_GOLDEN=1 go test ./...
