#!/bin/sh
# Installs cordonc in every documented way, and builds and runs a policy with each, outside the checkout.
# The Go installs take a commit of the files as they are, by a file URL, since a checkout in CI may have no history.
set -eu
export CGO_ENABLED=0
module=github.com/cordonc/cordonc
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

sh scripts/dist.sh "$work/dist" "linux/$(go env GOARCH)"
cd "$work"
(cd dist && sha256sum -c SHA256SUMS)
mkdir archive project consumer
tar -C archive --strip-components=1 -xzf dist/*.tar.gz
dpkg-deb -x dist/*.deb deb
test -s archive/man/cordonc-run.1
test -s deb/usr/share/man/man1/cordonc-run.1.gz
test -s deb/usr/share/bash-completion/completions/cordonc

git init -q --bare -b main origin.git
git -C "$checkout" --git-dir "$work/origin.git" --work-tree . add -A
git -C origin.git branch main "$(git -C origin.git -c user.name=test -c user.email=test@example.org commit-tree -m install "$(git -C origin.git write-tree)")"
export GOPRIVATE=$module GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/origin.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module"
commit=$(git -C origin.git rev-parse main)
GOBIN=$work/go go install "$module/cmd/cordonc@$commit"

printf 'read_only = ["."]\nenv = { ANSWER = "confined" }\n' >project/policy.hcl
probe='touch file 2>/dev/null || echo $ANSWER'
cd project
for cordonc in archive/cordonc deb/usr/bin/cordonc go/cordonc; do
	"../$cordonc" build policy.hcl --target bwrap -o ../sandbox.sh
	test "$(sh ../sandbox.sh sh -c "$probe") $("../$cordonc" run policy.hcl -- sh -c "$probe")" = "confined confined"
	echo "ok: $cordonc"
done

cd ../consumer
cp "$checkout/examples/library/main.go" "$checkout/go.sum" .
go mod init example.org/consumer 2>/dev/null
go get "$module@$commit" 2>/dev/null
go build -mod=mod .
cd ../project
test "$(../consumer/consumer policy.hcl sh -c "$probe" 2>/dev/null)" = confined
echo "ok: a module that imports the library"
