package enforce

import (
	"slices"

	"github.com/cordonc/cordonc/internal/policy/gapname"
)

// The gaps. docs/targets.md is generated from this table, in this order.
var (
	DeniedPathCreation = define(Gap{
		Name: gapname.DeniedPathCreation, UnderRun: true, ClosedByWrap: true,
		When:   "A `deny` or `deny_write` in a writable grant covers a missing path, a link, or a pattern that a new file could match. `run` on Linux has this gap only where the supervisor cannot work. On macOS it arises only for a `**` pattern that covers just part of what is writable",
		Risk:   "mounts hide what exists now, but the command can create such a name, and read and write what it created",
		Remedy: "use cordonc run on Linux, name files that exist",
	})
	LateMatch = define(Gap{
		Name: gapname.LateMatch, UnderRun: true, ClosedByWrap: true,
		When:   "A `deny` lies inside a grant, or a `deny_write` there has a wildcard or a missing path. In an emitted file this is only a warning. `run` has this gap only where the supervisor cannot work, or if you choose it for faster reads",
		Risk:   "mounts cover only the files that exist at the start, so the command can use one that is made or replaced later outside the sandbox",
		Remedy: "use cordonc run on Linux 5.19 or later",
	})
	HostSockets = define(Gap{
		Name: "host-sockets", UnderRun: true, ClosedByWrap: true,
		When:   "A grant covers `/run`, the real `/tmp` or the home directory, or a Pod has a `hostPath` volume. `run` has this gap only before Linux 7.1, where the supervisor cannot work",
		Risk:   "sockets that exist now are hidden, but the command can connect to any that a program outside the sandbox makes later",
		Remedy: "grant only the directories that are needed",
	})
	AbstractSockets = define(Gap{
		Name: "abstract-sockets", UnderRun: true, ClosedByWrap: true,
		When:   "The policy sets `allow_network`. `run` has this gap only before Linux 6.12, where the supervisor cannot work. It is only a warning if every policy file is Cordon JSON and no flag opens the network",
		Risk:   "the command can connect to this machine's abstract sockets, such as an X server's, which belong to the network and have no file to hide",
		Remedy: "name hosts in allow_hosts in place of allow_network, use cordonc run on Linux 5.19 or later",
	})
	HostNetwork = define(Gap{
		Name: "host-network", ClosedByWrap: true,
		When:   "The policy sets `listen_ports`, `publish_ports` or `loopback_ports`",
		Risk:   "the command can connect to any host, listen on any port, and reach this machine's abstract sockets",
		Remedy: "build with --wrap, let a socket unit listen in place of the command",
	})
	PassEnv = define(Gap{
		Name:   "pass-env",
		When:   "The policy sets `pass_env`, and you build an OCI spec or bwrap's JSON. For Kubernetes or Compose, only a name with a wildcard has this gap",
		Risk:   "the file would have to contain the values, so the command gets none of these variables",
		Remedy: "set fixed values in env",
	})
	SyscallFilter = define(Gap{
		Name:   "syscall-filter",
		When:   "The policy has a `syscalls` block, and you build bwrap's JSON",
		Risk:   "an argument list cannot carry the filter, so the command can make every system call",
		Remedy: "use the script format",
	})
	SyscallArguments = define(Gap{
		Name: "syscall-arguments", ClosedByWrap: true,
		When:   "A system call is blocked only for some arguments. systemd can test only the family of `socket`, the namespaces of `clone`, and `personality`",
		Risk:   "the command can make the call with any arguments",
		Remedy: "build with --wrap, deny the call whole",
	})
	RecentSyscall = define(Gap{
		Name:   "recent-syscall",
		When:   "The filter allows calls by default, blocks a call that is newer than Linux 5.15, and is written as JSON",
		Risk:   "a runtime skips the names that its libseccomp does not know, so the command may be able to make the call",
		Remedy: `keep the baseline, set default = "deny"`,
	})
	WallTimeLimit = define(Gap{
		Name: "wall-time-limit", UnderRun: true,
		When:   "The policy sets `limits.wall_time`. For Kubernetes, only a patch has this gap. `run` has it only if you choose it with `run:wall-time-limit`",
		Risk:   "nothing watches the clock, so the command can run for ever",
		Remedy: "use cordonc run",
	})
	OutputLimit = define(Gap{
		Name: "output-limit", UnderRun: true,
		When:   "The policy sets `limits.output_size`. `run` has this gap only if you choose it with `run:output-limit`",
		Risk:   "nothing counts the output, so the command can print any amount",
		Remedy: "use cordonc run",
	})
	MemoryLimit = define(Gap{
		Name: "memory-limit", UnderRun: true,
		When:   "The policy sets `limits.memory`. `run` has this gap only on a machine that gives it no cgroup",
		Risk:   "the command can use all of the machine's memory",
		Remedy: "use cordonc run where cgroups are available",
	})
	ProcessLimit = define(Gap{
		Name: "process-limit", UnderRun: true,
		When:   "The policy sets `limits.processes`. `run` has this gap only on a machine that gives it no cgroup",
		Risk:   "the command can start any number of processes",
		Remedy: "use cordonc run where cgroups are available",
	})
	CPULimit = define(Gap{
		Name: "cpu-limit", UnderRun: true,
		When:   "The policy sets `limits.cpus`. `run` has this gap only on a machine that gives it no cgroup with the cpu controller",
		Risk:   "the command can keep all of the machine's processors busy",
		Remedy: "use cordonc run where cgroups are available",
	})
	ResourceLimits = define(Gap{
		Name:   "resource-limits",
		When:   "The policy sets `limits.cpu_time`, `open_files` or `file_size`, and you build bwrap's JSON or for Kubernetes",
		Risk:   "the format has no setting for these, so the command has only the limits of whoever starts it",
		Remedy: "use bwrap's script format, build with --wrap",
	})
	ImageFiles = define(Gap{
		Name: "image-files", ClosedByWrap: true,
		When:   "A `deny` covers files of the container's image, or of its `/proc`, `/sys` or `/dev`, or the policy has `baseline = false`",
		Risk:   "the image is not searched, so the command can read every file in it",
		Remedy: "leave those files out of the image, build with --wrap",
	})
	ImageEnv = define(Gap{
		Name: "image-env", ClosedByWrap: true,
		When:   "The policy sets `unset_env`",
		Risk:   "the command gets the variables that the image and the engine set",
		Remedy: "leave those variables out of the image, build with --wrap",
	})
	ImageVolumes = define(Gap{
		Name: "image-volumes", ClosedByWrap: true,
		When:   "You build a Compose file. This is only a warning",
		Risk:   "the command can write where the image declares a VOLUME, and what it writes stays on the machine's disk",
		Remedy: "use the script format, build with --wrap",
	})
	BridgeEgress = define(Gap{
		Name: "bridge-egress", ClosedByWrap: true,
		When:   "The policy sets `listen_ports` or `publish_ports`, but does not open the whole network",
		Risk:   "a port needs the engine's bridge network, where the command can connect to any host, and listen on any port for other containers",
		Remedy: "build with --wrap",
	})
	NestedProtection = define(Gap{
		Name: "nested-protection", ClosedByWrap: true,
		When:   "A `deny` or `deny_write` lies inside a grant, or a read-only grant lies inside a writable one",
		Risk:   "the files in the image and the volumes are not known, so the command has the whole grant",
		Remedy: "grant only the directories that are needed, build with --wrap",
	})
	ClusterNetwork = define(Gap{
		Name: "cluster-network", ClosedByWrap: true,
		When:   "The policy closes any part of the network. This is only a warning",
		Risk:   "the command may reach more than the policy allows: a NetworkPolicy needs a network plugin that enforces it, another one can allow more, and traffic with the Pod's own node may pass",
		Remedy: "check the cluster's plugin and its other policies, build with --wrap",
	})
	TmpfsSizeLimit = define(Gap{
		Name: "tmpfs-size-limit", UnderRun: true,
		When:   "The policy sets `limits.tmpfs_size`, and `run` uses the landlock backend",
		Risk:   "the command's private directories are on the machine's disk, which it can fill",
		Remedy: "use the bwrap backend, on a machine that allows user namespaces",
	})
	TmpfsOnHost = define(Gap{
		Name: gapname.TmpfsOnHost, UnderRun: true,
		When:   "On macOS, `tmpfs` names a path outside the system's temporary directories. Under the landlock backend, it names a path other than `/tmp`, `/dev/shm` and `~`",
		Risk:   "there is no tmpfs, so the command reads and writes the real location",
		Remedy: `move the entry into a platform "linux" block`,
	})
	ListenBeyondLoopback = define(Gap{
		Name: "listen-beyond-loopback", UnderRun: true,
		When:   "The policy sets `listen_ports`, but does not open the whole network. `run` has this gap only on macOS",
		Risk:   "other machines or containers can connect to the port, if the command listens on every address",
		Remedy: `move the entry into publish_ports if others may connect, or on macOS into a platform "linux" block`,
	})
	MountRename = define(Gap{
		Name: "mount-rename", UnderRun: true,
		When:   "The policy has a `mount` block. `run` has this gap only on macOS and under the landlock backend",
		Risk:   "a path cannot be shown under another name, so the command gets the source under its real name",
		Remedy: `move the block into a platform "linux" block`,
	})
)

var all []Gap

// define adds a gap to [Gaps], so that none can be left out.
func define(gap Gap) Gap {
	all = append(all, gap)
	return gap
}

// Gaps returns every gap.
func Gaps() []Gap { return slices.Clone(all) }
