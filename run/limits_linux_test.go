package run_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/cordonc/cordonc/internal/sandbox/cgroup"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

func (s *sandbox) limit(set func(l *policy.Limits)) {
	s.Policy.Limits = policy.Limits{}
	set(&s.Policy.Limits)
}

func TestLimits(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		s.limit(func(l *policy.Limits) { l.WallTime.Value = 200 * time.Millisecond })
		s.expect(s.sh("trap '' TERM; sleep 600"), 124, "wall_time limit of 200ms")

		s.limit(func(l *policy.Limits) { l.OutputSize.Value = 10 })
		s.expect(s.sh("printf 12345; printf 67890 >&2"), 0, "^1234567890$")
		s.expect(s.sh("printf 12345; printf 678901 >&2"), 137, "^1234567890[a-z].*output_size")
		s.expect(s.command("yes"), 137, "^(y\n){5}[a-x].*output_size")

		s.limit(func(l *policy.Limits) { l.FileSize.Value, l.OpenFiles.Value = 1000, 20 })
		s.expect(s.sh("head -c 1000 /dev/zero >file; ulimit -Sn; ulimit -Hn"), 0, "^20\n20\n$")
		s.expect(s.sh("head -c 1001 /dev/zero >file"), 153, "file_size")

		s.limit(func(l *policy.Limits) { l.TmpfsSize.Value = 1 << 20 })
		s.expect(s.sh("head -c 500k /dev/zero >/tmp/a && echo fits && head -c 600k /dev/zero >/tmp/b"), 1, "fits.*No space left")
	})
}

func TestOnlyRunsOwnEntryOrTheFlagLeavesAGapOpen(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	s.limit(func(l *policy.Limits) { l.OutputSize.Value = 2 })
	s.Policy = s.Policy.WithAcceptGaps("output-limit", "bwrap:output-limit")
	s.expect(s.sh("printf 1234"), 137, "^12[a-z]")
	s.AcceptGaps = []string{"output-limit"}
	s.expect(s.sh("printf 1234"), 0, "^1234$")
	s.AcceptGaps, s.Policy = nil, s.Policy.WithAcceptGaps("run:output-limit")
	s.expect(s.sh("printf 1234"), 0, "^1234$")
}

func TestCPUTimeLimit(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	s.limit(func(l *policy.Limits) { l.CPUTime.Value = time.Second })
	s.expect(s.sh("while :; do :; done"), 152, "cpu_time limit of 1s")
}

// Go raises its own soft limit, and programs that use select cannot bear that.
func TestCallersOpenFileLimitIsKept(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	s.expect(s.outside("sh", "-c", "ulimit -Sn 300; $RUN sh -c 'ulimit -Sn'"), 0, "^300\n$")
}

func callersSandbox(t *testing.T) *sandbox {
	testenv.Tool(t, "bwrap")
	return newSandbox(t, run.Bwrap, testenv.Caller())
}

// eachSandboxWithCgroups leaves out the users to whom this host delegates none.
func eachSandboxWithCgroups(t *testing.T, test func(t *testing.T, s *sandbox)) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		_, err := cgroup.Locate(cgroup.Memory, "test")
		if session := testenv.LoginSession(); err != nil && session != nil {
			s.env, err = append(s.env, session...), nil
		}
		if err != nil || s.user.UID != os.Geteuid() {
			s.limit(func(l *policy.Limits) { l.Memory.Value = 1 << 30 })
			s.Policy = s.Policy.WithAcceptGaps("bwrap:memory-limit", "oci:memory-limit")
			s.expect(s.sh("echo ran"), 125, `^[^\n]*error: .*cgroup.*WithAcceptGaps\("memory-limit"\)`)
			s.Policy = s.Policy.WithAcceptGaps("memory-limit")
			s.expect(s.sh("echo ran"), 0, "^ran\n$")
			return
		}
		test(t, s)
	})
}

// systemdRun stands in for the real program and its manager. Its scope is a tree of plain files.
const systemdRun = `#!/bin/sh
echo "$*" >>"$XDG_RUNTIME_DIR/calls"
until [ "$1" = -- ]; do
  case $1 in --unit=*) scope=/app.slice/${1#*=}.scope ;; esac
  shift
done
shift
[ -n "$scope" ] || exec "$@"
. "$XDG_RUNTIME_DIR/manager"
mkdir -p "/sys/fs/cgroup$scope/command"
cd "/sys/fs/cgroup$scope"
echo "$controllers" >cgroup.controllers
: >command/cgroup.procs
echo "0::$scope"
exec cat`

func TestLimitsThroughSystemd(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	tools, cgroups := testenv.Dir(t), testenv.Dir(t)
	s.write(tools+"/systemd-run", systemdRun, 0o755)
	s.env = append(s.env, "PATH="+tools+":/usr/bin:/bin")
	s.limit(func(l *policy.Limits) { l.Memory.Value, l.Processes.Value, l.CPUs.Value = 1<<30, 100, 1500 })
	under := func(manager string) *exec.Cmd {
		s.write(s.temp+"/manager", manager, 0o644)
		return s.outside("bwrap", "--dev-bind", "/", "/", "--bind", cgroups, "/sys/fs/cgroup", runnerBinary, "sh", "-c", "echo ran$XDG_RUNTIME_DIR")
	}

	s.expect(under("controllers='cpu memory pids'"), 0, "^ran\n$")
	for file, want := range map[string]string{"memory.max": "1073741824", "pids.max": "100", "cpu.max": "150000", "cgroup.procs": "0"} {
		if got := must(os.ReadFile(must(filepath.Glob(cgroups + "/app.slice/*/command/" + file))[0])); string(got) != want {
			t.Errorf("%s holds %q, want %q", file, got, want)
		}
	}
	if calls := must(os.ReadFile(s.temp + "/calls")); !regexp.MustCompile(`Delegate=yes -- .*\n--user --scope .* -- \S*/bwrap `).Match(calls) {
		t.Errorf("systemd-run was called with:\n%s", calls)
	}

	s.expect(under("controllers='cpu pids'"), 125, "^[^\n]*does not delegate the memory controller")
	s.expect(under("echo 'Failed to connect to bus' >&2; exit 1"), 125, "^[^\n]*Failed to connect to bus.*memory-limit")
	s.expect(under("scope=/elsewhere"), 125, "^[^\n]*stayed in /elsewhere")
}

func TestMemoryLimitIsOnUse(t *testing.T) {
	eachSandboxWithCgroups(t, func(_ *testing.T, s *sandbox) {
		s.limit(func(l *policy.Limits) { l.Memory.Value = 16 << 20 })
		s.expect(s.command("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=1"), 0, "records out")
		s.expect(s.command("dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1"), 137, "memory limit of 16 MiB")
	})
}

func TestMemoryLimitIsNotOnAddressSpace(t *testing.T) {
	eachSandboxWithCgroups(t, func(t *testing.T, s *sandbox) {
		node := must(filepath.EvalSymlinks(testenv.Tool(t, "node")))
		s.Policy = s.Policy.ReadOnly(node)
		s.limit(func(l *policy.Limits) { l.Memory.Value = 256 << 20 })
		s.expect(s.command(node, "-p", "Buffer.alloc(32 << 20, 1).length"), 0, "^33554432\n$")
	})
}

func TestProcessLimitCountsOnlyTheCommand(t *testing.T) {
	eachSandboxWithCgroups(t, func(_ *testing.T, s *sandbox) {
		s.limit(func(l *policy.Limits) { l.Processes.Value = 3 })
		s.expect(s.sh("sleep 600 & sleep 600 & echo three"), 0, "^three\n$")
		s.expect(s.sh("sleep 600 & sleep 600 & sleep 600 & echo four"), 2, "processes limit of 3")
	})
}

// The kernel's own count of throttled periods shows the limit at work, whatever the machine's speed.
func TestCPULimitThrottles(t *testing.T) {
	eachSandboxWithCgroups(t, func(_ *testing.T, s *sandbox) {
		// The memory limit is there to show that two limits do not displace each other.
		s.limit(func(l *policy.Limits) { l.CPUs.Value, l.Memory.Value = 100, 16<<20 })
		s.Policy = s.Policy.ReadOnly("/sys/fs/cgroup")
		s.expect(s.sh(`stat=$(find /sys/fs/cgroup -path '*/cordonc-*' -name cgroup.procs -exec grep -l . {} + 2>/dev/null | sed 's/cgroup.procs$/cpu.stat/')
			until grep -qs '^nr_throttled [1-9]' $stat /dev/null; do test $((tries += 1)) -lt 1000 || exit 1; done`), 0, "^$")
		s.expect(s.command("dd", "if=/dev/zero", "of=/dev/null", "bs=64M", "count=1"), 137, "memory limit of 16 MiB")
	})
}

func TestKilledRunnerLeavesNoCgroup(t *testing.T) {
	eachSandboxWithCgroups(t, func(t *testing.T, s *sandbox) {
		s.limit(func(l *policy.Limits) { l.Memory.Value, l.Processes.Value = 1<<30, 100 })
		cmd := s.sh("echo ready; sleep 600; : " + s.dir)
		output, _ := s.start(cmd)
		output.await("ready")
		var groups []string
		for _, process := range processesWith("sleep 600; : " + s.dir) {
			for _, match := range regexp.MustCompile(`:([a-z]*):(.*/cordonc-[A-Z0-9]{16}(\.scope)?)(/command)?\n`).FindAllStringSubmatch(string(must(os.ReadFile(process+"/cgroup"))), -1) {
				groups = append(groups, filepath.Join("/sys/fs/cgroup", match[1], match[2]))
			}
		}
		exists := func(dir string) bool {
			_, err := os.Stat(dir)
			return err == nil
		}
		if !slices.ContainsFunc(groups, exists) {
			t.Fatalf("the run has no cgroups: %q", groups)
		}
		check(cmd.Process.Kill())
		if !eventually(func() bool { return !slices.ContainsFunc(groups, exists) }) {
			t.Errorf("one of %q was left behind", groups)
		}
	})
}
