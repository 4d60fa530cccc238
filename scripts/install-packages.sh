#!/bin/sh
# Installs those of the named Debian packages that are missing. On other systems it only lists them.
# A name that ends in "?" is also content with a program of that name from elsewhere, such as rustup's cargo.
set -eu

if ! command -v apt-get >/dev/null; then
	echo "This is not Debian or Ubuntu. On Linux, install the equivalents of: $*" >&2
	exit 0
fi
missing=
for package; do
	case $package in
	*\?) command -v "${package%\?}" >/dev/null && continue ;;
	esac
	package=${package%\?}
	dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo
echo "Installing:$missing" >&2
# The tests start an sshd of their own. This file keeps Debian's from opening port 22.
case $missing in
*openssh-server*) $sudo mkdir -p /etc/ssh && $sudo touch /etc/ssh/sshd_not_to_be_run ;;
esac
$sudo apt-get update -qq
# shellcheck disable=SC2086 # The list is meant to be split.
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >/dev/null
