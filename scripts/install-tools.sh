#!/bin/sh
# Installs test tools that Debian lacks, each in a prefix of its own, where testenv.Prefix finds it.
# An argument is conda:PACKAGE=VERSION, from conda-forge, or npm:PACKAGE@VERSION. The prefix has the
# package's name, without its scope. Without micromamba or npm, the tests of those tools skip.
set -eu

tools=/opt/cordonc-test-tools
[ "$(uname)" = Linux ] || exit 0
[ -w "$tools" ] || $([ "$(id -u)" -eq 0 ] || echo sudo) install -d -m 755 -o "$(id -u)" "$tools"
umask 022 # Root repeats each test as another user.

for tool; do
	package=${tool#*:}
	name=${package%[=@]*}
	prefix=$tools/${name##*/}
	[ "$(cat "$prefix/.installed" 2>/dev/null)" != "$tool" ] || continue
	case $tool in
	conda:*) installer="micromamba create -q -y -c conda-forge --prefix" ;;
	npm:*) installer="npm install --global --silent --no-audit --no-fund --prefix" ;;
	*) echo "$tool starts with neither conda: nor npm:" >&2 && exit 2 ;;
	esac
	if ! command -v "${installer%% *}" >/dev/null; then
		echo "Not installing $package, which needs ${installer%% *}" >&2
		continue
	fi
	echo "Installing: $package" >&2
	rm -rf "$prefix"
	$installer "$prefix" "$package" >/dev/null
	echo "$tool" >"$prefix/.installed"
done
