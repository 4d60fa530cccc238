# Podman runs what --target kubernetes emits, plain and with --wrap. It ignores the NetworkPolicy, and the guest has no network.
set -eu
cd "$(mktemp -d)"
mkdir -p profiles image/bin image/usr/local/bin image/project/private
failed=0

# The image has busybox, cordonc, the project, and a file that no policy grants.
cp /usr/bin/busybox image/bin
for library in $(ldd /usr/bin/busybox | grep -o '/[^ ]*'); do install -D "$library" "image$library"; done
for program in sh sleep; do ln -s busybox image/bin/$program; done
cp "$(command -v cordonc)" image/usr/local/bin
echo dummy | tee image/ungranted image/project/private/key >image/project/code
chmod 666 image/project/code
cat >image/project/probe.sh <<'PROBE'
try() { if (eval "$2") >/dev/null 2>&1; then echo "$1=yes"; else echo "$1=no"; fi; }
echo "user=$(busybox id -u) dir=$PWD token=$TOKEN text=$TEXT argument=$1"
try read-code 'read -r line <code'
try write-code 'echo >>code'
try write-tmp 'echo >/tmp/file'
try kept-data 'read -r line <data/file'
try write-data 'echo >data/file'
try make-directory 'busybox mkdir /tmp/directory'
try make-link 'busybox ln -s file /tmp/link'
try read-ungranted 'read -r line </ungranted'
try read-private 'read -r line <private/key'
try no-capabilities 'busybox grep "CapBnd:.0*$" /proc/self/status'
try no-new-privileges 'busybox grep "NoNewPrivs:.1" /proc/self/status'
exit 7
PROBE
# A pod's first container only sleeps. Podman's own image for that needs catatonit.
tar -C image -c . | podman import -q --change 'ENTRYPOINT ["/bin/sleep", "9999"]' --change ENV=PATH=/bin - localhost/app:1 >/dev/null
printf '[engine]\ninfra_image = "localhost/app:1"\n' >containers.conf
export CONTAINERS_CONF_OVERRIDE="$PWD/containers.conf"

cat >policy.hcl <<'POLICY'
read_only   = ["."]
read_write  = [ensure_dir("data")]
working_dir = "."
env         = { TEXT = "on: #'$HOME" }
pass_env    = ["TOKEN"]
accept_gaps = ["kubernetes:cluster-network"]
limits { memory = "256MiB" }
syscalls { deny = ["symlink", "symlinkat"] }
POLICY
echo 'deny = ["private"]' >private.hcl
echo '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "app-env"}, "stringData": {"TOKEN": "dummy"}}' | podman kube play -q - >/dev/null

# play EXPECTED OPTION... builds the Pod, installs its profile, runs it, and compares what it prints.
play() {
	expected="user=65532 dir=/project token=dummy text=on: #'\$HOME argument=- \"a\" read-code=yes write-code=no write-tmp=yes $1"
	expected="$expected no-capabilities=yes no-new-privileges=yes status=7 memory=268435456"
	shift
	cordonc build policy.hcl "$@" --target kubernetes --image localhost/app:1 -o pod.yaml -- sh probe.sh '- "a"'
	sed -n '/^data:/,/^---/s/^    //p' pod.yaml >"profiles/$(sed -n 's/.*localhostProfile: //p' pod.yaml)"
	podman kube play -q --replace --network none --seccomp-profile-root profiles pod.yaml >/dev/null
	status=$(podman wait app-app)
	got="$(podman logs app-app 2>&1 | tr '\n' ' ')status=$status memory=$(podman inspect --format '{{.HostConfig.Memory}}' app-app)"
	[ "$got" = "$expected" ] || { printf '%s\n got: %s\nwant: %s\n' "policy.hcl $*" "$got" "$expected" && failed=1; }
}

play 'kept-data=no write-data=yes make-directory=yes make-link=no read-ungranted=yes read-private=yes'
play 'kept-data=yes write-data=yes make-directory=yes make-link=no read-ungranted=no read-private=no' private.hcl --wrap
exit $failed
