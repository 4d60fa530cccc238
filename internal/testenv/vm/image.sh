#!/bin/sh
# Usage: image.sh SUITE KERNEL_SUITE ARCH DIR
# Builds a Debian system as DIR/root.img and DIR/vmlinuz, from the mirror that apt uses here. Needs root.
# The image holds only packages: all else is sent at each boot, so it is seldom built again.
set -eu
suite=$1 kernel_suite=$2 arch=$3 dir=$4

# shellcheck disable=SC2016 # The field is apt's.
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
if [ -z "$mirror" ]; then
	echo "apt knows no Debian mirror here: run apt-get update, or set DEBIAN_MIRROR" >&2
	exit 1
fi

packages="linux-image-cloud-$arch/$kernel_suite bubblewrap runc crun busybox git python3 curl strace procps iproute2"
if [ "$arch" = "$(dpkg --print-architecture)" ]; then
	variant=apt
	packages="$packages systemd systemd-sysv dbus-user-session libpam-systemd udev kmod login apparmor"
	packages="$packages docker.io podman uidmap gcc libc6-dev make"
	[ "$suite" != trixie ] || packages="$packages docker-cli"
else
	# Another processor's packages are unpacked, but not set up: that would take an emulator in this kernel.
	variant=extract
	packages="$packages ?essential mawk"
fi

set -- "deb $mirror $suite main"
[ "$kernel_suite" = "$suite" ] || set -- "$@" "deb $mirror $kernel_suite main"

work=$(mktemp -d "$dir.XXXXXX")
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
root=$work/root
# The cloud kernel has NVMe and ext4 built in, so it needs no initrd.
mmdebstrap --variant=$variant --architectures="$arch" --include="$(echo "$packages" | tr ' ' ,)" \
	--dpkgopt='path-exclude=/etc/kernel/postinst.d/*' --dpkgopt='path-exclude=/usr/share/doc/*' \
	--dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt=force-unsafe-io \
	"$suite" "$root" "$@"
depmod -b "$root" "$(ls "$root/lib/modules")"

mkdir "$work/out"
install -m 644 "$root"/boot/vmlinuz-* "$work/out/vmlinuz"
mke2fs -q -t ext4 -d "$root" "$work/out/root.img" 6G
mv -T "$work/out" "$dir"
