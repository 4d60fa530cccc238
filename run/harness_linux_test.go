package run_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/internal/testenv/oldkernel"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// Signals, terminals and users belong to a process, so most tests start this
// binary again as a small runner, with a request in this variable.
const requestVariable = "RUN_TEST_REQUEST"

// waitForInput, in place of a request, has the binary say that it is ready and do no more.
const waitForInput = "wait"

// readArgument has it print the file that its argument names.
const readArgument = "read"

type request struct {
	Policy     policy.Policy
	Backend    run.Backend
	AcceptGaps []string
	OS         host.OS
	// InContainer has the runner refused what a default container is.
	InContainer bool
}

// runnerBinary is a copy of the test binary that every user can execute.
var runnerBinary string

func TestMain(m *testing.M) {
	if text := os.Getenv(requestVariable); text == waitForInput {
		fmt.Println("ready")
		os.Exit(int(must(io.Copy(io.Discard, os.Stdin))))
	} else if text == readArgument {
		os.Stdout.Write(must(os.ReadFile(os.Args[1])))
		return
	} else if text != "" {
		err := serveRequest(text)
		fmt.Fprint(os.Stderr, run.Explain(err).Text(diag.Plain))
		os.Exit(run.Status(err))
	}
	dir := must(os.MkdirTemp("", "cordonc-test-"))
	defer os.RemoveAll(dir)
	runnerBinary = filepath.Join(dir, "runner")
	check(os.Chmod(dir, 0o755))
	check(os.WriteFile(runnerBinary, must(os.ReadFile("/proc/self/exe")), 0o755))
	m.Run()
}

func serveRequest(text string) error {
	var r request
	check(json.Unmarshal([]byte(text), &r))
	machine := must(host.Local())
	if r.InContainer {
		imitateContainer(machine.Arch)
	}
	if r.OS != "" {
		machine.OS = r.OS
	}
	resolved, err := resolve(r.Policy, machine)
	if err != nil {
		return err
	}
	cmd := run.Command(resolved, os.Args[1], os.Args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Backend, cmd.AcceptGaps, cmd.ForwardSignals = r.Backend, r.AcceptGaps, true
	cmd.Warn = func(d diag.Diagnostic) { fmt.Fprint(os.Stderr, diag.List{d}.Text(diag.Plain)) }
	return cmd.Run()
}

func resolve(p policy.Policy, machine host.Host) (*policy.Resolved, error) {
	resolved, problems := policy.Resolve(p, machine, policy.ResolveOptions{Baseline: baseline(), Search: policy.SearchShallow})
	return resolved, problems.Err()
}

// baseline stands in for the system preset, which would bring HCL into this binary.
func baseline() policy.Policy {
	p := policy.New().ReadOnly("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives").Tmpfs("/tmp", "~")
	for i := range p.Grants {
		p.Grants[i].Origin, p.Grants[i].Path.Optional = policy.FromBaseline, p.Grants[i].Kind == policy.ReadOnly
	}
	return p
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// sandbox is a request under test, with a directory that it may write.
type sandbox struct {
	request
	t    *testing.T
	user testenv.User
	dir  string
	// temp is where the runner keeps its temporary files.
	temp string
	env  []string
}

func newSandbox(t *testing.T, backend run.Backend, user testenv.User) *sandbox {
	s := &sandbox{t: t, user: user, dir: testenv.Dir(t), temp: testenv.Dir(t)}
	s.Backend, s.Policy = backend, policy.New().ReadWrite(s.dir).StartIn(s.dir)
	s.env = []string{"PATH=/usr/bin:/bin:/usr/sbin", "TERM=xterm", "HOME=" + testenv.Dir(t), "TMPDIR=" + s.temp, "XDG_RUNTIME_DIR=" + s.temp}
	s.env = append(s.env, oldkernel.Variable+"="+os.Getenv(oldkernel.Variable))
	return s
}

// backendTool returns the path of the program that builds a backend's sandboxes.
func backendTool(t *testing.T, backend run.Backend) string {
	if backend == run.OCI {
		return testenv.OCIRuntime(t)
	}
	return testenv.Tool(t, "bwrap")
}

// eachSandbox runs the test on each Linux backend, as root and unprivileged.
func eachSandbox(t *testing.T, test func(t *testing.T, s *sandbox)) {
	t.Parallel()
	for _, backend := range []run.Backend{run.Bwrap, run.OCI} {
		t.Run(string(backend), func(t *testing.T) {
			backendTool(t, backend)
			testenv.EachUser(t, func(t *testing.T, user testenv.User) {
				t.Parallel()
				test(t, newSandbox(t, backend, user))
			})
		})
	}
}

// eachSupervisor is eachSandbox, and once more as on Linux 6.1, whose Landlock leaves truncation and sockets to the supervisor.
func eachSupervisor(t *testing.T, test func(t *testing.T, s *sandbox)) {
	eachSandbox(t, test)
	t.Run("abi2", func(t *testing.T) {
		testenv.EachUser(t, func(t *testing.T, user testenv.User) {
			t.Parallel()
			s := newSandbox(t, run.Bwrap, user)
			s.env = append(s.env, oldkernel.Variable+"=2")
			test(t, s)
		})
	})
}

// eachKernel runs the test under bwrap with each version of Landlock that matters, as root and unprivileged.
func eachKernel(t *testing.T, test func(t *testing.T, s *sandbox)) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	oldkernel.Each(t, func(t *testing.T, env string) {
		testenv.EachUser(t, func(t *testing.T, user testenv.User) {
			t.Parallel()
			s := newSandbox(t, run.Bwrap, user)
			s.env = append(s.env, env)
			test(t, s)
		})
	})
}

// outside returns a command outside any sandbox, to which $RUN is the runner.
func (s *sandbox) outside(name string, args ...string) *exec.Cmd {
	cmd := s.user.Command(name, args...)
	cmd.Dir = s.dir
	cmd.Env = append(s.env, "RUN="+runnerBinary, requestVariable+"="+string(must(json.Marshal(s.request))))
	return cmd
}

func (s *sandbox) command(args ...string) *exec.Cmd { return s.outside(runnerBinary, args...) }

func (s *sandbox) sh(script string) *exec.Cmd { return s.command("sh", "-c", script) }

func (s *sandbox) write(path, text string, mode os.FileMode) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	check(os.WriteFile(path, []byte(text), mode))
	check(os.Chmod(path, mode))
	return path
}

// expect runs cmd, and matches its output and error together against a pattern.
func (s *sandbox) expect(cmd *exec.Cmd, status int, pattern string) {
	s.t.Helper()
	output, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status || !regexp.MustCompile("(?s)"+pattern).Match(output) {
		skipIfRefusedForLandlock(s.t, string(output))
		s.t.Errorf("%.300q: got status %d and output %q, want %d and %q", cmd.Args[1:], got, output, status, pattern)
	}
}

// skipIfRefusedForLandlock ends a test whose policy this kernel cannot hold, once the runner has said so.
func skipIfRefusedForLandlock(t *testing.T, output string) {
	t.Helper()
	if landlock := inner.KernelLandlock(); !landlock.SupportsSupervisor() && strings.Contains(output, landlock.Lack("5.19")) {
		testenv.Unavailable(t, "%s", landlock.Lack("5.19"))
	}
}

// transcript collects output while a test waits for parts of it.
type transcript struct {
	t    *testing.T
	mu   sync.Mutex
	text bytes.Buffer
	read int
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(p)
}

func (tr *transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

// await waits for text that comes after what was last awaited.
func (tr *transcript) await(text string) {
	tr.t.Helper()
	arrived := eventually(func() bool {
		at := strings.Index(tr.String()[tr.read:], text)
		if at >= 0 {
			tr.read += at + len(text)
		} else {
			skipIfRefusedForLandlock(tr.t, tr.String())
		}
		return at >= 0
	})
	if !arrived {
		tr.t.Fatalf("no %q in the rest of the output:\n%q", text, tr.String())
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// start starts cmd, whose input stays open, and collects its output.
func (s *sandbox) start(cmd *exec.Cmd) (*transcript, io.Writer) {
	output := &transcript{t: s.t}
	cmd.Stdout, cmd.Stderr = output, output
	input := must(cmd.StdinPipe())
	check(cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return output, input
}

// processesWith returns the /proc directories of the processes whose command line holds text.
func processesWith(text string) (dirs []string) {
	for _, file := range must(filepath.Glob("/proc/[0-9]*/cmdline")) {
		if line, _ := os.ReadFile(file); bytes.Contains(line, []byte(text)) {
			dirs = append(dirs, filepath.Dir(file))
		}
	}
	return dirs
}
