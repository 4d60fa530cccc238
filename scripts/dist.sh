#!/bin/sh
# Usage: dist.sh DIR OS/ARCH...
# Writes into DIR an archive for each platform, a .deb for each Linux one, and SHA256SUMS.
# VERSION overrides the version that git gives. It takes GNU tar and dpkg-deb.
set -eu
umask 022
export CGO_ENABLED=0

out=$1
shift
version=${VERSION:-$(git describe --tags --match 'v[0-9]*' 2>/dev/null || git log -1 --format=0.0.0+git%cd.%h --date=format:%Y%m%d 2>/dev/null || echo 0.0.0)}
version=${version#v}
export SOURCE_DATE_EPOCH="${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out" "$work/share/man" "$work/share/completions" "$work/packages"
build() { go build -trimpath -ldflags "-s -w -X main.release=$version" -o "$work/cordonc" ./cmd/cordonc; }

build
"$work/cordonc" man "$work/share/man"
for shell in bash zsh fish; do
	"$work/cordonc" completion $shell >"$work/share/completions/cordonc.$shell"
done
cp -R LICENSE README.md CHANGELOG.md docs "$work/share"

# deb TREE ARCH
deb() {
	root=$work/deb-$2 share=$work/deb-$2/usr/share
	install -D "$1/cordonc" "$root/usr/bin/cordonc"
	install -D -m 644 -t "$share/man/man1" "$1"/man/*
	gzip -9n "$share"/man/man1/*
	install -D -m 644 "$1/completions/cordonc.bash" "$share/bash-completion/completions/cordonc"
	install -D -m 644 "$1/completions/cordonc.zsh" "$share/zsh/vendor-completions/_cordonc"
	install -D -m 644 "$1/completions/cordonc.fish" "$share/fish/vendor_completions.d/cordonc.fish"
	install -D -m 644 "$1/LICENSE" "$share/doc/cordonc/copyright"
	cp -R "$1/README.md" "$1/CHANGELOG.md" "$1/docs" "$share/doc/cordonc"
	mkdir "$root/DEBIAN"
	cat >"$root/DEBIAN/control" <<-EOF
		Package: cordonc
		Version: $version
		Architecture: $2
		Maintainer: The cordonc project
		Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f1)
		Depends: bubblewrap (>= 0.5)
		Suggests: runc, git, elixir
		Section: utils
		Priority: optional
		Description: sandbox policy compiler, linter and runner
		 Compiles one HCL policy to bubblewrap, an OCI spec, seccomp or SBPL,
		 and runs commands under it.
	EOF
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$work/packages/cordonc_${version}_$2.deb" >/dev/null
}

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=cordonc_${version}_${os}_$arch
	cp -R "$work/share" "$work/$name"
	# Under the same name, Go does not link this machine's binary a second time.
	(export GOOS="$os" GOARCH="$arch" && build)
	cp "$work/cordonc" "$work/$name"
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" -czf "$work/packages/$name.tar.gz" "$name"
	[ "$os" != linux ] || deb "$work/$name" "$arch"
done

(cd "$work/packages" && sha256sum cordonc_* >SHA256SUMS && ls)
cp "$work"/packages/* "$out"
