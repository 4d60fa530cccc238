# The guest's first process. It adds a user and some settings, and has /opt/job/steps.sh run as root.
set -eu
export PATH=/opt/job/bin:/usr/sbin:/usr/bin:/sbin:/bin

echo guest >/etc/hostname
echo '127.0.0.1 localhost guest' >/etc/hosts
: >/etc/resolv.conf

if [ ! -e /lib/systemd/systemd ]; then
	# An image that was only unpacked lacks what its packages would have set up.
	cp -an /bin/. /usr/bin && /usr/bin/mv /bin /bin.old && /usr/bin/ln -s usr/bin /bin
	cp /usr/share/base-passwd/passwd.master /etc/passwd
	cp /usr/share/base-passwd/group.master /etc/group
	ln -s mawk /usr/bin/awk
	ln -s busybox /bin/mount
	mkdir -p /dev/pts /dev/shm
	mount -t proc proc /proc
	mount -t sysfs sysfs /sys
	mount -t devpts devpts /dev/pts
	mount -t tmpfs tmpfs /dev/shm
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	echo +memory +pids >/sys/fs/cgroup/cgroup.subtree_control
	ip link set lo up
	HOME=/root setsid --wait sh /opt/job/steps.sh || true
	exec busybox poweroff -f
fi

useradd --create-home --uid 1000 --groups docker user
mkdir -p /etc/docker
echo '{"iptables": false}' >/etc/docker/daemon.json
# Podman only recommends catatonit, so it borrows the init that Docker depends on.
cat >/etc/containers/containers.conf <<CONF
containers.init_path = "/usr/bin/tini-static"
engine.init_path = "/usr/bin/tini-static"
CONF
# Most distributions have Yama at 1, and Debian at 0.
echo 'kernel.yama.ptrace_scope = 1' >/etc/sysctl.d/yama.conf
# These take long to start, so Docker waits for its first client.
rm -f /etc/systemd/system/multi-user.target.wants/* /etc/systemd/system/timers.target.wants/* /etc/systemd/system/default.target.wants/*
cat >/etc/systemd/system/job.service <<UNIT
[Unit]
Requires=multi-user.target
After=multi-user.target
SuccessAction=poweroff-immediate
FailureAction=poweroff-immediate
[Service]
Environment=HOME=/root PATH=$PATH
ExecStart=/bin/sh /opt/job/steps.sh
StandardOutput=tty
TTYPath=/dev/console
IgnoreSIGPIPE=no
OOMPolicy=continue
TasksMax=infinity
UNIT
exec /lib/systemd/systemd --unit=job.service
