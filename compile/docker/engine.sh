set -eu
cordonc_fail() { printf '%s: %s\n' "$0" "$1" >&2; exit 125; }
cordonc_engine=${CORDONC_ENGINE:-$(command -v docker || command -v podman)} || cordonc_fail 'neither docker nor podman is installed'
cordonc_version=$("$cordonc_engine" --version) || cordonc_fail "cannot run $cordonc_engine"

# The command runs as the caller, who is root inside a rootless engine.
# cordonc_controllers lists the limits that the engine can enforce: it would drop others, and go on.
cordonc_user=$(id -u):$(id -g)
case $cordonc_version in
*[Pp]odman*)
  # Podman would copy what a tmpfs covers into it.
  cordonc_kind=podman cordonc_tmpfs=,notmpcopyup cordonc_bind=,nodev cordonc_read_only=,nodev,bind-nonrecursive
  cordonc_controllers() {
    "$cordonc_engine" info --format '{{if or (not .Host.Security.Rootless) (eq .Host.CgroupManager "systemd")}}{{range .Host.CgroupControllers}} {{.}}{{end}}{{end}}'
  }
  cordonc_user=0:0
  # The call that makes rootless Podman's namespace exits with 0 at SIGTERM, in place of the command's status.
  "$cordonc_engine" image exists none 2>/dev/null || :
  ;;
*)
  cordonc_info=$("$cordonc_engine" info --format \
    '{{.SecurityOptions}}{{if and .MemoryLimit .SwapLimit}} memory{{end}}{{if .PidsLimit}} pids{{end}}{{if .CPUCfsQuota}} cpu{{end}}') || exit 125
  cordonc_controllers() { printf '%s\n' "$cordonc_info"; }
  case $cordonc_info in *name=rootless*) cordonc_user=0:0 ;; esac
  cordonc_kind=docker cordonc_tmpfs=,uid=${cordonc_user%:*},gid=${cordonc_user#*:} cordonc_bind=
  # Mounts below a read-only bind would stay writable. Before version 25 they can only be left out.
  case $cordonc_version in
  *version\ 1[0-9].* | *version\ 2[0-4].*) cordonc_read_only=,bind-nonrecursive ;;
  *) cordonc_read_only=,bind-recursive=readonly,bind-propagation=rprivate ;;
  esac
  ;;
esac

# cordonc_need CONTROLLER...
cordonc_need() {
  cordonc_found=$(cordonc_controllers) || exit 125
  for cordonc_name; do
    case "$cordonc_found " in
    *" $cordonc_name "*) ;;
    *) cordonc_fail "the engine has no cgroup controller for $cordonc_name, and would ignore that limit" ;;
    esac
  done
}

# cordonc_mount_point PATH: the engine would create a missing one on the host, and follow a link.
cordonc_mount_point() {
  [ -e "$1" ] && [ ! -L "$1" ] || cordonc_fail "$1 has gone or become a link; build this script again"
}

# cordonc_check_volumes IMAGE MOUNT...: Docker makes each VOLUME of an image writable, unless a mount takes its place.
cordonc_check_volumes() {
  cordonc_volumes() { "$cordonc_engine" image inspect --format '{{range $path, $_ := .Config.Volumes}}{{println $path}}{{end}}' "$1"; }
  cordonc_found=$(cordonc_volumes "$1" 2>/dev/null) || cordonc_found=$("$cordonc_engine" pull "$1" >&2 && cordonc_volumes "$1") || exit 125
  shift
  printf '%s\n' "$cordonc_found" | while IFS= read -r cordonc_volume; do
    for cordonc_name in '' "$@"; do [ "$cordonc_name" != "${cordonc_volume%/}" ] || continue 2; done
    cordonc_fail "the image has a VOLUME at $cordonc_volume, which the policy does not grant; name it in tmpfs or read_write"
  done || exit 125
}

# cordonc_protect SOURCE TARGET COVERED...: if a writable bind shows this script, sets cordonc_own to a read-only one.
cordonc_self=$(readlink -f -- "$0") cordonc_own=
cordonc_protect() {
  cordonc_name=${cordonc_self#"$1"/} cordonc_target=$2
  [ "$cordonc_name" != "$cordonc_self" ] || return 0
  shift 2
  for cordonc_found; do case $cordonc_self/ in "$cordonc_found"/*) return 0 ;; esac; done
  case $cordonc_name${cordonc_own:+/} in */*) cordonc_fail 'the command could replace this script; move it out of the writable grant, or to its top' ;; esac
  cordonc_field() { printf '%s\n' "$1" | sed 's/"/""/g; 1s/^/"/; $s/$/"/'; }
  cordonc_own=type=bind,$(cordonc_field "source=$cordonc_self"),$(cordonc_field "target=$cordonc_target/$cordonc_name"),readonly
}
