#!/bin/sh
# Installs test tools that Debian lacks, each in a prefix of its own, where testenv.Prefix finds it.
# An argument is conda:PACKAGE=VERSION, from conda-forge, or npm:PACKAGE@VERSION. The prefix has the
# package's name, without its scope. Without micromamba or npm, the tests of those tools skip.
set -eu

tools=/opt/cordonc-test-tools
[ "$(uname)" = Linux ] || exit 0
[ -w "$tools" ] || $([ "$(id -u)" -eq 0 ] || echo sudo) install -d -m 755 -o "$(id -u)" "$tools"
umask 022 # Root repeats each test as another user.

install_tool() {
	package=${1#*:}
	name=${package%[=@]*}
	prefix=$tools/${name##*/}
	[ "$(cat "$prefix/.installed" 2>/dev/null)" != "$1" ] || return 0
	if ! command -v "$2" >/dev/null; then
		echo "Not installing $package, which needs $2" >&2
		return 0
	fi
	echo "Installing: $package" >&2
	rm -rf "$prefix"
	case $2 in
	micromamba) micromamba create -q -y -c conda-forge --prefix "$prefix" "$package" ;;
	npm) npm install --global --silent --no-audit --no-fund --prefix "$prefix" "$package" ;;
	esac >/dev/null
	echo "$1" >"$prefix/.installed"
}

# Most of the time goes in waiting for downloads. Only npm's overlap, since micromamba locks its cache.
started=
for tool; do
	case $tool in
	npm:*) install_tool "$tool" npm & started="$started $!" ;;
	conda:*) ;;
	*) echo "$tool starts with neither conda: nor npm:" >&2 && exit 2 ;;
	esac
done
for tool; do
	case $tool in conda:*) install_tool "$tool" micromamba ;; esac
done
for process in $started; do
	wait "$process"
done
