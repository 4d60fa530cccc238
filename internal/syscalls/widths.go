package syscalls

import (
	"math"
	"slices"
	"strings"
)

// MaxArgs is how many argument registers a filter can see.
const MaxArgs = 6

// ArgMask returns the bits of an argument's register that the kernel reads.
// For an argument that the call does not take, it returns all bits and false.
func ArgMask(call string, index int) (mask uint64, taken bool) {
	for _, s := range &signatures {
		if index < len(s.bytes) && strings.Contains(s.calls, call) && slices.Contains(strings.Fields(s.calls), call) {
			return math.MaxUint64 >> (64 - 8*(s.bytes[index]-'0')), true
		}
	}
	return math.MaxUint64, false
}

// signatures gives the size in bytes of each argument, as the kernel's prototypes
// declare it. Some are declared long although the kernel drops the upper half, and
// count as 4: the flags of clone and mount, the mode of mbind, the pid of ptrace,
// the descriptor of the readv family, and the protection, flags and descriptor of mmap.
var signatures = [...]struct{ bytes, calls string }{
	{"4", `
		alarm close dup epoll_create epoll_create1 eventfd exit exit_group fchdir fdatasync fsync getpgid
		getsid inotify_init1 iopl memfd_secret mlockall personality pkey_free sched_get_priority_max
		sched_get_priority_min sched_getscheduler setfsgid setfsuid setgid setuid syncfs timer_delete
		timer_getoverrun umask userfaultfd`},
	{"8", `
		_sysctl acct adjtimex brk chdir chroot get_thread_area io_destroy mq_unlink pipe rmdir
		set_thread_area set_tid_address shmdt swapoff sysinfo time times uname unlink unshare uselib`},
	{"42", "fchmod"},
	{"44", `
		dup2 eventfd2 fanotify_init flock getpriority inotify_rm_watch ioprio_get kill
		landlock_restrict_self listen msgget pidfd_open process_mrelease setns setpgid setregid setreuid
		shutdown timerfd_create tkill`},
	{"48", `
		arch_prctl clock_adjtime clock_getres clock_gettime clock_settime fremovexattr fstat fstatfs
		ftruncate getgroups getitimer getrlimit getrusage io_setup io_uring_setup mq_notify sched_getparam
		sched_rr_get_interval sched_setparam setgroups setrlimit timer_gettime timerfd_gettime ustat`},
	{"82", "chmod creat mkdir"},
	{"84", "access delete_module fsopen memfd_create pipe2 setdomainname sethostname swapon umount2"},
	{"88", `
		capget capset clone3 getcwd gettimeofday link lremovexattr lstat mlock munlock munmap nanosleep
		pivot_root pkey_alloc removexattr rename rt_sigpending rt_sigsuspend set_robust_list settimeofday
		sigaltstack stat statfs symlink truncate utime utimes`},
	{"444", `
		close_range dup3 fchown fsmount ioprio_set membarrier pidfd_getfd semget setpriority setresgid
		setresuid socket tgkill`},
	{"448", `
		fcntl ioctl msgctl rt_sigqueueinfo sched_getaffinity sched_setaffinity sched_setscheduler seccomp
		shmctl`},
	{"482", "fchmodat mkdirat"},
	{"484", `
		bind bpf connect faccessat finit_module fspick getdents getdents64 inotify_add_watch lseek
		open_by_handle_at open_tree recvmsg sched_setattr semop sendmsg shmat shmget syslog unlinkat`},
	{"488", `
		accept flistxattr futimesat get_robust_list getpeername getsockname modify_ldt mq_getsetattr read
		readahead readv set_mempolicy setitimer signalfd sysfs timer_create write writev`},
	{"824", "mknod"},
	{"842", "open"},
	{"844", "chown lchown poll"},
	{"848", "symlinkat"},
	{"884", `
		getrandom ioperm landlock_create_ruleset lsm_list_modules madvise map_shadow_stack mlock2 msync
		readlink`},
	{"888", `
		execve getcpu getresgid getresuid init_module io_cancel io_submit listxattr llistxattr
		lookup_dcookie mincore mprotect mseal`},
	{"4448", "epoll_ctl quotactl_fd reboot rt_tgsigqueueinfo semctl socketpair"},
	{"4484", "io_uring_register landlock_add_rule pidfd_send_signal tee"},
	{"4488", "clock_nanosleep fallocate prlimit64 sendfile timer_settime timerfd_settime"},
	{"4824", "fchmodat2 mknodat"},
	{"4842", "openat"},
	{"4844", "epoll_wait faccessat2 lsm_set_self_attr sched_getattr sendmmsg"},
	{"4848", "quotactl removexattrat renameat semtimedop wait4"},
	{"4884", `
		accept4 cachestat fadvise64 lsm_get_self_attr msgsnd newfstatat readlinkat signalfd4 sync_file_range
		utimensat vmsplice`},
	{"4888", "fgetxattr migrate_pages openat2 pread64 pwrite64 rt_sigaction rt_sigprocmask"},
	{"8428", "mq_open"},
	{"8444", "futex_requeue rseq"},
	{"8488", "ptrace"},
	{"8844", "futex_wake"},
	{"8884", "listmount listns pkey_mprotect request_key statmount"},
	{"8888", "getxattr kexec_load lgetxattr rt_sigtimedwait set_mempolicy_home_node"},
	{"44484", "setsockopt"},
	{"44488", "getsockopt kcmp"},
	{"44848", "fanotify_mark waitid"},
	{"44884", "fsconfig"},
	{"44888", "kexec_file_load"},
	{"48444", "fchownat"},
	{"48448", "recvmmsg statx"},
	{"48484", "linkat move_mount renameat2"},
	{"48488", "listxattrat mount_setattr open_tree_attr"},
	{"48844", "process_madvise"},
	{"48848", "mq_timedsend"},
	{"48884", "execveat file_getattr file_setattr fsetxattr msgrcv name_to_handle_at"},
	{"48888", "clone keyctl mq_timedreceive prctl preadv pwritev select"},
	{"84448", "perf_event_open"},
	{"84484", "futex_waitv"},
	{"84888", "ppoll"},
	{"88848", "mount"},
	{"88884", "add_key lsetxattr setxattr"},
	{"88888", "get_mempolicy io_getevents mremap remap_file_pages"},
	{"444488", "io_uring_enter"},
	{"484488", "epoll_pwait"},
	{"484884", "copy_file_range splice"},
	{"484888", "epoll_pwait2 getxattrat setxattrat"},
	{"488484", "sendto"},
	{"488488", "recvfrom"},
	{"488884", "move_pages preadv2 pwritev2"},
	{"488888", "process_vm_readv process_vm_writev pselect6"},
	{"844884", "futex"},
	{"884448", "mmap"},
	{"884884", "mbind"},
	{"888484", "futex_wait"},
	{"888888", "io_pgetevents"},
}
