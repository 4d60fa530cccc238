package run_test

import (
	"bytes"
	"crypto/rand"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

func TestExitStatus(t *testing.T) {
	eachBackend(t, func(_ *testing.T, s *sandbox) {
		s.expect(s.sh("exit 7"), 7, "^$")
		s.expect(s.sh("kill -TERM $$"), 143, "^$")
		s.expect(s.command("no-such-program"), 127, "no-such-program.*not found")
		s.expect(s.command(s.write("data", "", 0o644)), 126, "permission denied")
		s.expect(s.command(s.write("bare", "echo $1", 0o755), "--rw"), 0, "^--rw\n$")
	})
}

func TestSignalsAreForwarded(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 0, syscall.SIGTERM: 143, syscall.SIGUSR1: 3} {
			cmd := s.sh("trap 'exit 0' INT; trap 'exit 3' USR1; echo ready; while :; do sleep 0.05; done")
			output, _ := s.start(cmd)
			output.await("ready")
			check(cmd.Process.Signal(signal))
			_ = cmd.Wait()
			if got := cmd.ProcessState.ExitCode(); got != want {
				t.Errorf("after %v: status %d, want %d\n%s", signal, got, want, output)
			}
		}
	})
}

func TestStreamsStaySeparateAndExact(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		data := make([]byte, 1<<20)
		_, _ = rand.Read(data)
		var stdout, stderr bytes.Buffer
		cmd := s.sh("printf 'a\\r\\nb' >&2; cat")
		cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(data), &stdout, &stderr
		if err := cmd.Run(); err != nil || !bytes.Equal(stdout.Bytes(), data) || stderr.String() != "a\r\nb" {
			t.Errorf("error %v, %d bytes of output, standard error %q", err, stdout.Len(), &stderr)
		}
	})
}

func TestInputFileIsOnlyRead(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		file := s.write(filepath.Join(testenv.Dir(s.t), "list"), "one\ntwo\n", 0o666)
		s.expect(s.outside("sh", "-c", `{ $RUN sh -c 'read x; echo in $x'; cat; } <$0`, file), 0, "^in one\ntwo\n$")
		const overwrite = ` sh -c 'echo new >/proc/self/fd/0' <$0; cat $0`
		s.expect(s.outside("sh", "-c", "$RUN"+overwrite, file), 0, "one\ntwo\n$")
		s.expect(s.outside("sh", "-c", overwrite, file), 0, "^new\n$")
		s.expect(s.outside("sh", "-c", "$RUN true </"), 125, "standard input: it is a directory")
	})
}

func TestInputFileKeepsItsOffset(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		// The small file is copied, and the large one mounted.
		sizes := []int64{64}
		if testenv.HasMountSetattr() {
			sizes = append(sizes, 1<<30)
		}
		for _, size := range sizes {
			file := filepath.Join(testenv.Dir(t), "list")
			s.expect(s.outside("sh", "-c", `seq 4 >$0; chmod 644 $0`, file), 0, "^$")
			check(os.Truncate(file, size))
			s.expect(s.outside("sh", "-c", `{ $RUN head -n1; head -n1; $RUN true; $RUN head -n1; head -n1; } <$0`, file), 0, "^1\n2\n3\n4\n$")
			s.expect(s.outside("sh", "-c", `$RUN sh -c 'exec 2>&-; echo x >/dev/stdin; echo x >&0; chmod 600 /dev/stdin; head -n1 /dev/stdin' <>$0; head -n1 $0; stat -c %a $0`, file), 0, "^1\n1\n644\n$")
		}
		s.expect(s.outside("sh", "-c", `seq 2 | { $RUN sh -c 'read x; echo in $x'; cat; }`), 0, "^in 1\n2\n$")
	})
}

func TestOutputFilesKeepTheirOffset(t *testing.T) {
	s := oneSandbox(t)
	const both = `$RUN sh -c 'echo b; echo c >&2'`
	for script, want := range map[string]string{
		`{ ` + both + `; echo d; } >f 2>&1`:                          "b\nc\nd\n",
		`{ echo a; ` + both + `; echo d; } >f 2>&1`:                  "a\nb\nc\nd\n",
		`echo a >f; { ` + both + `; echo d; } >>f 2>>f`:              "a\nb\nc\nd\n",
		`seq 5 >f; { echo a; ` + both + `; echo d; } 1<>f 2>&1`:      "a\nb\nc\nd\n5\n",
		`seq 4 >f; { ` + both + `; echo d; } <>f >&0 2>&0`:           "b\nc\nd\n4\n",
		`: >f; $RUN sh -c 'test -p /dev/stdout && echo private' >>f`: "private\n",
	} {
		s.expect(s.outside("sh", "-c", script+"; cat f"), 0, "^"+want+"$")
	}
	s.Policy.Limits.FileSize = policy.Limit[policy.Bytes]{Value: 100}
	s.expect(s.outside("sh", "-c", "echo a >f; $RUN yes >>f; echo $?; wc -c <f"), 0, "file_size.*\n153\n100\n$")
}

func TestCallersSecretsStayOut(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		passed := rand.Text()
		s.env = append(s.env, "SECRET=hunter2", "PASSED="+passed)
		s.Policy = s.Policy.WithPassEnv("PASSED")
		cmd := s.sh("cat /proc/*/environ /proc/*/cmdline; echo ready; read x")
		output, _ := s.start(cmd)
		output.await("PASSED=" + passed)
		output.await("ready\n")
		if leak := regexp.MustCompile("hunter2|CORDONC|GOMAXPROCS").FindString(output.String()); leak != "" {
			t.Errorf("the command saw %s", leak)
		}
		if found := processesWith(passed); found != nil {
			t.Errorf("a passed value is on the command line of %v", found)
		}
	})
}

func TestNoPrivileges(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		readOnly := testenv.Dir(s.t)
		s.Policy = s.Policy.ReadOnly(readOnly)
		s.expect(s.sh("cat /proc/self/status"), 0, "CapPrm:\t0+\nCapEff:\t0+\nCapBnd:\t0+\n.*NoNewPrivs:\t1\nSeccomp:\t2")
		s.expect(s.sh("touch mine && touch "+readOnly+"/file"), 1, "^touch: [^\n]*/file.: Read-only file system\n$")
		s.expect(s.sh("test -r /proc/sys/kernel/core_pattern && test ! -w /proc/sys/kernel/core_pattern"), 0, "^$")
	})
}

func TestFirstProcessIsOutOfReach(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		s.expect(s.sh(`for f in mem exe environ fd/2; do for p in self 1; do
			if (exec 3</proc/$p/$f) 2>/dev/null; then printf y; else printf n; fi; done; done`), 0, "^ynynyn.n$")
		// The runner's binary lies on a writable mount of the host. Without Landlock, a sealed copy stands in for it.
		if inner.KernelLandlock().RestrictsFiles() {
			s.expect(s.command(s.write("script", "#!/proc/self/exe\n", 0o755)), 126, "permission denied")
		}
	})
}

// With the host's root in view, Landlock cannot tell the runner's binary from other files.
func TestRunnersBinaryStaysSealedUnderAGrantedRoot(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	s.Policy = s.Policy.ReadOnly("/").WithAcceptGaps("host-sockets").WithEnv(requestVariable, waitForInput)
	script := s.write(rand.Text(), "#!/proc/self/exe\n", 0o755)
	output, _ := s.start(s.command(script))
	output.await("ready")
	var binaries []string
	for _, process := range processesWith("/proc/self/exe\x00" + script) {
		binaries = append(binaries, must(os.Readlink(process+"/exe")))
	}
	if len(binaries) != 1 || !strings.HasPrefix(binaries[0], "/memfd:") {
		t.Errorf("the command runs %q, want a copy in memory", binaries)
	}
}

func TestSandboxWithoutProc(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	s.Policy = s.Policy.Deny("/proc")
	if unix.CloseRange(math.MaxInt32, math.MaxInt32, unix.CLOSE_RANGE_CLOEXEC) != nil {
		s.expect(s.sh("echo ran"), 125, "before Linux 5.11.*do not deny /proc")
		return
	}
	s.expect(s.sh("test ! -e /proc/self && test ! -w /.cordonc && echo ran"), 0, "^ran\n$")
}

func TestSyscallFilter(t *testing.T) {
	eachBackend(t, func(_ *testing.T, s *sandbox) {
		open := s.Policy
		s.expect(s.command("uname"), 0, "^Linux\n$")
		s.Policy = open.WithSyscallRule(sysrule.Rule{Name: "uname", Action: sysrule.Kill})
		s.expect(s.command("uname"), 159, "the syscall filter killed the command")
		// The stage needs none of these once the filter is on.
		s.Policy = open.WithDenySyscalls("clone", "clone3", "wait4", "futex", "seccomp", "prctl")
		s.expect(s.command("uname"), 0, "^Linux\n$")
		s.Policy = open.WithSyscallDefault(sysrule.Deny)
		s.expect(s.command("uname"), 125, "blocks execve")
		// A failure to execute is reported even where the filter forbids writing and exiting.
		s.Policy = s.Policy.WithAllowSyscalls("execve")
		s.expect(s.command(s.write("data", "", 0o644)), 126, "permission denied")
	})
}

func TestOnlyTheStreamsAreInherited(t *testing.T) {
	eachBackend(t, func(_ *testing.T, s *sandbox) {
		leaked := must(os.Open(s.temp))
		defer leaked.Close()
		cmd := s.sh("ls /proc/$$/fd; true")
		cmd.ExtraFiles = make([]*os.File, 40)
		cmd.ExtraFiles[0], cmd.ExtraFiles[39] = leaked, leaked
		s.expect(cmd, 0, "^0\n1\n2\n$")
	})
}

func TestNoProcessOutlivesTheCommand(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		mark := rand.Text()
		s.expect(s.sh("setsid sh -c 'touch up; sleep 600; : "+mark+"' & until test -e up; do sleep 0.01; done"), 0, "^$")
		if left := processesWith(mark); left != nil {
			t.Errorf("still running: %v", left)
		}
	})
}

func TestKilledRunnerLeavesNothing(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		mark := rand.Text()
		s.Policy = s.Policy.Deny(filepath.Join(s.dir, ".env")).WithAcceptGaps("denied-path-creation")
		cmd := s.sh("setsid sh -c 'echo ready; sleep 600; : " + mark + "' & wait")
		output, _ := s.start(cmd)
		output.await("ready")
		check(cmd.Process.Kill())
		var processes []string
		var files []os.DirEntry
		if !eventually(func() bool {
			processes = append(append(processesWith(mark), processesWith(s.dir)...), processesWith(s.temp)...)
			files = append(must(os.ReadDir(s.dir)), must(os.ReadDir(s.temp))...)
			return len(processes)+len(files) == 0
		}) {
			t.Errorf("left behind: processes %v, files %v", processes, files)
		}
	})
}

func TestHiddenCommand(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		hidden := testenv.Dir(t)
		tool := s.write(filepath.Join(hidden, "tool"), "#!/bin/sh\necho hidden", 0o755)
		s.write(filepath.Join(hidden, "uname"), "#!/bin/sh\necho hidden", 0o755)
		check(os.Symlink(tool, filepath.Join(s.dir, "link")))
		s.env = append(s.env, "PATH="+hidden+":/usr/bin:/usr/sbin")
		for _, name := range []string{tool, "tool", "./link", s.write("script", "#!"+tool+" -x\n", 0o755)} {
			s.expect(s.command(name), 126, regexp.QuoteMeta(`read_only = ["`+hidden+`"]`))
		}
		s.expect(s.command("uname"), 0, "warning: .*"+hidden+"/uname.*\nLinux\n$")

		s.Policy = s.Policy.ReadOnly(hidden)
		s.expect(s.command("./link"), 0, "^hidden\n$")
		s.expect(s.command("uname"), 0, "^hidden\n$")
	})
}
