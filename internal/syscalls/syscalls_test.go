package syscalls

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

func TestGroupsAndSignaturesNameRealCalls(t *testing.T) {
	for _, g := range groups {
		for member := range strings.FieldsSeq(g.members) {
			if Expand(member) == nil {
				t.Errorf("%s holds the unknown %s", g.name, member)
			}
		}
	}
	seen := map[string]bool{}
	for _, s := range signatures {
		for call := range strings.FieldsSeq(s.calls) {
			if !IsCall(call) || seen[call] {
				t.Errorf("%s is unknown, or has two signatures", call)
			}
			seen[call] = true
		}
	}
	// A new call must get a signature, or join these: they take no argument, or were never implemented.
	const without = `afs_syscall create_module epoll_ctl_old epoll_wait_old fork get_kernel_syms getegid geteuid getgid getpgrp
		getpid getpmsg getppid gettid getuid inotify_init munlockall nfsservctl pause putpmsg query_module restart_syscall
		rseq_slice_yield rt_sigreturn sched_yield security setsid sync tuxcall uprobe uretprobe vfork vhangup vserver`
	for _, call := range Expand("@known") {
		if seen[call] == slices.Contains(strings.Fields(without), call) {
			t.Errorf("the signature of %s is missing or needless", call)
		}
	}
}

func TestGroupsHoldWhatSystemdsDo(t *testing.T) {
	analyze := testenv.Tool(t, "systemd-analyze")
	// These are the groups that a policy denies, so a missing member would be a way round.
	for group := range strings.FieldsSeq("@chown @clock @debug @keyring @module @mount @network-io @privileged @raw-io @reboot @setuid @swap") {
		out, err := exec.Command(analyze, "syscall-filter", group).Output()
		if err != nil || len(out) == 0 {
			t.Fatal(group, err)
		}
		for line := range strings.Lines(string(out)) {
			if call := strings.TrimSpace(line); IsCall(call) && !slices.Contains(Expand(group), call) {
				t.Errorf("%s lacks %s", group, call)
			}
		}
	}
}

func TestConstantsFollowTheArchitecture(t *testing.T) {
	for _, c := range []struct {
		arch  Arch
		name  string
		want  int64
		known bool
	}{
		{AMD64, "O_DIRECTORY", 0x10000, true},
		{ARM64, "O_DIRECTORY", 0x4000, true},
		{ARM64, "AT_FDCWD", -100, true},
		{ARM64, "MAP_32BIT", 0, false},
		{AMD64, "AF_INET 0x2", 0, false},
	} {
		if got, known := Constant(c.arch, c.name); int64(got) != c.want || known != c.known {
			t.Errorf("%s: got %#x, %t", c.name, got, known)
		}
	}
	if ErrnoName(EPERM) != "EPERM" || ErrnoName(ENOSYS) != "ENOSYS" || ErrnoName(4000) != "4000" {
		t.Error("the errnos have the wrong names")
	}
}
