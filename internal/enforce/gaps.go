package enforce

import (
	"slices"

	"github.com/cordonc/cordonc/internal/policy/gapname"
)

// The gaps. docs/targets.md is generated from this table, in this order.
var (
	DeniedPathCreation = define(Gap{
		Name: gapname.DeniedPathCreation, UnderRun: true, ClosedByWrap: true,
		When:   "a deny or deny_write covers a name that the command could create: a missing path, a link, or a new match of a pattern, in a writable grant; under run on Linux, only where the supervisor cannot work; on macOS, only a pattern with ** that holds in part of what is writable. Accepting it accepts late-match too, and run:denied-path-creation runs on mounts alone",
		Risk:   "mounts hide what exists now, but the command can create such a name, and read and write what it created",
		Remedy: "use cordonc run on Linux, name files that exist",
	})
	LateMatch = define(Gap{
		Name: gapname.LateMatch, UnderRun: true, ClosedByWrap: true,
		When:   "a deny lies inside a grant, or a deny_write there has a wildcard or a missing path. In an emitted file it is a warning; under run, only where the supervisor cannot work, or if it is left open for reads at the kernel's speed",
		Risk:   "mounts cover the files that are there at the start, so one that the host makes or replaces later is open to the command",
		Remedy: "use cordonc run on Linux 5.19 or later",
	})
	HostSockets = define(Gap{
		Name: "host-sockets", UnderRun: true, ClosedByWrap: true,
		When:   "a grant covers /run, the host's /tmp or the home directory; for Kubernetes, a grant is a hostPath; under run, only before Linux 7.1 where the supervisor cannot work",
		Risk:   "sockets that exist now are hidden, but the command can connect to any that a program of the host makes later",
		Remedy: "grant only the directories that are needed",
	})
	AbstractSockets = define(Gap{
		Name: "abstract-sockets", UnderRun: true, ClosedByWrap: true,
		When:   "allow_network is set; under run, only before Linux 6.12 where the supervisor cannot work. For Cordon JSON it is a warning",
		Risk:   "abstract sockets belong to the network, so the command can connect to the host's, such as an X server's",
		Remedy: "name hosts in allow_hosts in place of allow_network, use cordonc run on Linux 5.19 or later",
	})
	HostNetwork = define(Gap{
		Name: "host-network", ClosedByWrap: true,
		When:   "listen_ports, publish_ports or loopback_ports is set, in a unit",
		Risk:   "the command can reach and serve any host and port, and the host's abstract sockets",
		Remedy: "build with --wrap, let a socket unit listen in place of the command",
	})
	PassEnv = define(Gap{
		Name:   "pass-env",
		When:   "pass_env is set, and the output is an OCI spec or bwrap's JSON; for Kubernetes or Compose, it has a wildcard",
		Risk:   "the file would have to hold the values, so the command gets none of these variables",
		Remedy: "set fixed values in env",
	})
	SyscallFilter = define(Gap{
		Name:   "syscall-filter",
		When:   "the policy has a syscalls block, and the output is bwrap's JSON",
		Risk:   "bwrap takes a filter only on a descriptor, so every system call is allowed",
		Remedy: "use the script format",
	})
	SyscallArguments = define(Gap{
		Name: "syscall-arguments", ClosedByWrap: true,
		When:   "a call is blocked for some arguments only, in a unit. systemd can test the family of socket, the namespaces of clone, and personality",
		Risk:   "the call is allowed with any arguments",
		Remedy: "build with --wrap, deny the call whole",
	})
	RecentSyscall = define(Gap{
		Name:   "recent-syscall",
		When:   "the output is JSON, the default allows, and a call newer than Linux 5.15 is blocked",
		Risk:   "runtimes skip the names that their libseccomp does not know, so the call may be allowed",
		Remedy: `keep the baseline, or set default = "deny"`,
	})
	WallTimeLimit = define(Gap{
		Name: "wall-time-limit", UnderRun: true,
		When:   "limits.wall_time is set; for Kubernetes, only in a patch; under run, only if it is left open on purpose",
		Risk:   "nothing watches the clock, so the command can run for ever",
		Remedy: "use cordonc run",
	})
	OutputLimit = define(Gap{
		Name: "output-limit", UnderRun: true,
		When:   "limits.output_size is set; under run, only if it is left open on purpose",
		Risk:   "nothing counts the output, so the command can write any amount",
		Remedy: "use cordonc run",
	})
	MemoryLimit = define(Gap{
		Name: "memory-limit", UnderRun: true,
		When:   "limits.memory is set in a bwrap file, or under run where the host offers no cgroup",
		Risk:   "the command can use all of the host's memory",
		Remedy: "use cordonc run where cgroups are available",
	})
	ProcessLimit = define(Gap{
		Name: "process-limit", UnderRun: true,
		When:   "limits.processes is set in a bwrap file or for Kubernetes, or under run where the host offers no cgroup",
		Risk:   "the command can start any number of processes",
		Remedy: "use cordonc run where cgroups are available",
	})
	CPULimit = define(Gap{
		Name: "cpu-limit", UnderRun: true,
		When:   "limits.cpus is set in a bwrap file, or under run where the host offers no cgroup with the cpu controller",
		Risk:   "the command can keep all of the host's processors busy",
		Remedy: "use cordonc run where cgroups are available",
	})
	ResourceLimits = define(Gap{
		Name:   "resource-limits",
		When:   "limits.cpu_time, open_files or file_size is set, and the output is bwrap's JSON or for Kubernetes",
		Risk:   "the format has no setting for these, so the limits of whoever starts the command apply",
		Remedy: "use bwrap's script format, build with --wrap",
	})
	ImageFiles = define(Gap{
		Name: "image-files", ClosedByWrap: true,
		When:   "a deny covers files of a container's image, or of its /proc, /sys or /dev, or the policy has baseline = false",
		Risk:   "the image is not searched, so the command can read all that it holds",
		Remedy: "leave those files out of the image, build with --wrap",
	})
	ImageEnv = define(Gap{
		Name: "image-env", ClosedByWrap: true,
		When:   "unset_env is set, and the output is for a container",
		Risk:   "the command gets the variables that the image and the engine set",
		Remedy: "leave those variables out of the image, build with --wrap",
	})
	ImageVolumes = define(Gap{
		Name: "image-volumes", ClosedByWrap: true,
		When:   "the output is a Compose file. It is a warning",
		Risk:   "the command can write where the image declares a VOLUME, and what it writes stays on the host's disk",
		Remedy: "use the script format, build with --wrap",
	})
	BridgeEgress = define(Gap{
		Name: "bridge-egress", ClosedByWrap: true,
		When:   "the output is for Docker, and the policy has listen_ports or publish_ports, but no open network",
		Risk:   "a container that can be reached is on a bridge, where it can connect to any host, and listen on any port for other containers",
		Remedy: "build with --wrap",
	})
	NestedProtection = define(Gap{
		Name: "nested-protection", ClosedByWrap: true,
		When:   "the output is for Kubernetes, and a deny or deny_write lies inside a grant, or a read-only grant inside a writable one",
		Risk:   "what the image and the volumes hold is not known, so the command has the whole grant",
		Remedy: "grant only the directories that are needed, build with --wrap",
	})
	ClusterNetwork = define(Gap{
		Name: "cluster-network", ClosedByWrap: true,
		When:   "the output is for Kubernetes, and the policy closes any of the network. It is a warning",
		Risk:   "a NetworkPolicy does nothing without a network plugin that enforces it, another one can allow more, and traffic with the Pod's own node may pass",
		Remedy: "check the cluster's plugin and its other policies, build with --wrap",
	})
	TmpfsSizeLimit = define(Gap{
		Name: "tmpfs-size-limit", UnderRun: true,
		When:   "limits.tmpfs_size is set, under the landlock backend",
		Risk:   "the command's private directories are on the host's disk, which it can fill",
		Remedy: "use the bwrap backend, on a host that allows user namespaces",
	})
	TmpfsOnHost = define(Gap{
		Name: gapname.TmpfsOnHost, UnderRun: true,
		When:   "tmpfs names a path outside the system's temporary directories on macOS, or other than /tmp, /dev/shm and ~ under the landlock backend",
		Risk:   "there is no tmpfs, so the command reads and writes the real location",
		Remedy: `move the entry into a platform "linux" block`,
	})
	ListenBeyondLoopback = define(Gap{
		Name: "listen-beyond-loopback", UnderRun: true,
		When:   "listen_ports is set, and the network is not open, on macOS or for Docker",
		Risk:   "nothing limits who connects to the port, so other machines or containers can if the command listens on every address",
		Remedy: `move the entry into publish_ports if others may connect, or on macOS into a platform "linux" block`,
	})
	MountRename = define(Gap{
		Name: "mount-rename", UnderRun: true,
		When:   "the policy has a mount block, on macOS or under the landlock backend",
		Risk:   "a path cannot be shown under another name, so the command gets the source under its own",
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
