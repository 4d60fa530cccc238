package run_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// inProcess returns a command of this very process, which has done nothing to prepare for it.
func (s *sandbox) inProcess(ctx context.Context, name string, args ...string) *run.Cmd {
	return run.CommandContext(ctx, must(resolve(s.Policy, must(host.Local()))), name, args...)
}

func TestOutput(t *testing.T) {
	cmd := callersSandbox(t).inProcess(t.Context(), "tr", "a-z", "A-Z")
	cmd.Stdin = strings.NewReader("quiet")
	if output, err := cmd.Output(); string(output) != "QUIET" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
	if cmd.Start() == nil {
		t.Error("a Cmd ran twice")
	}
}

func TestTypedErrors(t *testing.T) {
	s := callersSandbox(t)
	err := s.inProcess(t.Context(), "no-such-program").Start()
	if exec, ok := errors.AsType[*run.ExecError](err); !ok || exec.Status != run.StatusNotFound {
		t.Errorf("a missing command gave %#v", err)
	}

	// The statuses are equal, and only the error tells them apart.
	for script, want := range map[string]syscall.Signal{"kill -TERM $$": syscall.SIGTERM, "exit 143": 0} {
		exit, ok := errors.AsType[*run.ExitError](s.inProcess(t.Context(), "sh", "-c", script).Run())
		if !ok || exit.Status != 143 || exit.Signal != want {
			t.Errorf("%s gave %#v", script, exit)
		}
	}

	broken := errors.New("broken")
	cmd := s.inProcess(t.Context(), "cat")
	cmd.Stdin = iotest.ErrReader(broken)
	if err := cmd.Run(); !errors.Is(err, broken) {
		t.Errorf("unreadable input gave %v", err)
	}

	s.limit(func(l *policy.Limits) { l.WallTime.Value = time.Millisecond })
	err = s.inProcess(t.Context(), "sleep", "600").Run()
	if exit, ok := errors.AsType[*run.ExitError](err); !ok || exit.Limit != run.WallTime {
		t.Errorf("running out of time gave %#v", err)
	}

	s.Policy = s.Policy.ReadOnly(filepath.Join(s.dir, "absent"))
	err = s.inProcess(t.Context(), "true").Run()
	if _, ok := errors.AsType[diag.List](err); !ok || run.Status(err) != run.StatusFailure {
		t.Errorf("a missing grant gave %#v", err)
	}
}

func TestStalePolicyIsRefused(t *testing.T) {
	for name, change := range map[string]func(dir string){
		"a denied file has gone": func(dir string) { check(os.Remove(dir + "/secret")) },
		"a grant is now a link":  func(dir string) { check(os.Remove(dir + "/docs")); check(os.Symlink(t.TempDir(), dir+"/docs")) },
	} {
		s := callersSandbox(t)
		check(os.Mkdir(s.dir+"/docs", 0o755))
		s.Policy = s.Policy.Deny(s.write("secret", "", 0o600)).ReadOnly(s.dir + "/docs")
		// A supervisor would not mind that a denied file has gone.
		s.Policy = s.Policy.WithAcceptGaps("run:denied-path-creation")
		resolved := must(resolve(s.Policy, must(host.Local())))
		check(run.Command(resolved, "true").Run())
		change(s.dir)
		if err := run.Command(resolved, "true").Run(); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCancelAndSignal(t *testing.T) {
	s := callersSandbox(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancelled, signalled := s.inProcess(ctx, "sleep", "600"), s.inProcess(t.Context(), "sleep", "600")
	check(cancelled.Start())
	check(signalled.Start())
	cancel()
	check(signalled.Signal(syscall.SIGTERM))
	if err := cancelled.Wait(); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
	if err := signalled.Wait(); run.Status(err) != 143 {
		t.Errorf("SIGTERM gave %v", err)
	}
	if err := signalled.Signal(syscall.SIGTERM); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("a signal after the end gave %v", err)
	}
}

func TestManyRunsLeakNoDescriptor(t *testing.T) {
	s := callersSandbox(t)
	open := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	check(s.inProcess(t.Context(), "true").Run())
	before := open()
	var runs sync.WaitGroup
	for range 10 {
		for name, want := range map[string]int{"cat": 0, "no-such-program": 127} {
			runs.Go(func() {
				cmd := s.inProcess(t.Context(), name)
				cmd.Stdin = strings.NewReader("text")
				if _, err := cmd.CombinedOutput(); run.Status(err) != want {
					t.Errorf("%s: %v", name, err)
				}
			})
		}
	}
	runs.Wait()
	if after := open(); after > before {
		t.Errorf("%d descriptors were open before, and %d after", before, after)
	}
}
