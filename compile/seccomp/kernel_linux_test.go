package seccomp_test

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/internal/testenv/seccomptest"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

//go:embed testdata/probe.c
var probeSource string

// enforcer returns a command that runs under the table's filter, and sees the host's files read-only.
type enforcer func(t *testing.T, table systable.Table, argv ...string) *exec.Cmd

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
}

func underBwrap(t *testing.T, table systable.Table, argv ...string) *exec.Cmd {
	dir := testenv.Dir(t)
	options := []string{"--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", dir, dir, "--chdir", dir}
	cmd := exec.Command(testenv.Tool(t, "bwrap"), options...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir}
	if raw := must(seccomp.BPF(table))(t); raw != nil {
		write(t, filepath.Join(dir, "filter"), raw)
		filter, err := os.Open(filepath.Join(dir, "filter"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = filter.Close() })
		cmd.Args, cmd.ExtraFiles = append(cmd.Args, "--seccomp", "3"), []*os.File{filter}
	}
	cmd.Args = append(cmd.Args, argv...)
	return cmd
}

func underRunc(t *testing.T, table systable.Table, argv ...string) *exec.Cmd {
	bundle := testenv.Dir(t)
	spec := specs.Spec{
		Version: "1.0.2", Root: &specs.Root{Path: "rootfs", Readonly: true},
		Process: &specs.Process{Args: argv, Cwd: "/", NoNewPrivileges: true, Capabilities: &specs.LinuxCapabilities{}},
		Mounts:  []specs.Mount{{Destination: "/proc", Type: "proc"}, {Destination: "/dev", Type: "tmpfs", Source: "tmpfs"}},
		Linux: &specs.Linux{
			Namespaces:  []specs.LinuxNamespace{{Type: "mount"}, {Type: "pid"}, {Type: "network"}, {Type: "user"}},
			UIDMappings: []specs.LinuxIDMapping{{HostID: uint32(os.Geteuid()), Size: 1}},
			GIDMappings: []specs.LinuxIDMapping{{HostID: uint32(os.Getegid()), Size: 1}},
		},
	}
	for _, path := range []string{"/usr", "/lib", "/lib64", filepath.Dir(argv[0])} {
		if _, err := os.Stat(path); err == nil {
			spec.Mounts = append(spec.Mounts, specs.Mount{Destination: path, Type: "bind", Source: path, Options: []string{"rbind", "rro"}})
		}
	}
	if err := json.Unmarshal(must(seccomp.JSON(table))(t), &spec.Linux.Seccomp); err != nil {
		t.Fatal(err)
	}
	config, err := json.Marshal(spec)
	if err == nil {
		err = os.Mkdir(filepath.Join(bundle, "rootfs"), 0o755)
	}
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(bundle, "config.json"), config)
	return exec.Command(testenv.Tool(t, "runc"), "--root", filepath.Join(bundle, "state"), "run", "-b", bundle, filepath.Base(bundle))
}

// testCall is a call for the probe to make, and what must come of it.
type testCall struct {
	number int64
	args   systable.Args
	want   systable.Effect
}

func try(t *testing.T, cmd *exec.Cmd, testCalls ...testCall) {
	t.Helper()
	var input, complaints bytes.Buffer
	for _, testCall := range testCalls {
		fmt.Fprintln(&input, testCall.number, strings.Trim(fmt.Sprint(testCall.args), "[]"))
	}
	cmd.Stdin, cmd.Stderr = &input, &complaints
	out, err := cmd.Output()
	results := strings.Fields(string(out))
	if err != nil || len(results) != len(testCalls) {
		t.Fatalf("%d results of %d: %v: %s", len(results), len(testCalls), err, &complaints)
	}
	for i, testCall := range testCalls {
		want := map[sysrule.Action]string{
			sysrule.Allow: "ran", sysrule.Log: "ran", sysrule.Kill: "killed", sysrule.Deny: strconv.Itoa(int(testCall.want.Errno)),
		}[testCall.want.Action]
		if results[i] != want {
			t.Errorf("call %d%#x: got %s, want %s", testCall.number, testCall.args, results[i], want)
		}
	}
}

func TestTheKernelAndRuncAgreeWithTheModel(t *testing.T) {
	probe := seccomptest.BuildC(t, probeSource)
	for name, under := range map[string]enforcer{"bwrap": underBwrap, "runc": underRunc} {
		t.Run(name, func(t *testing.T) {
			for seed, tried := uint64(0), 0; tried < 10; seed++ {
				random := rand.New(rand.NewPCG(seed, 5))
				s := newSample(random, 8, 2)
				table := tableOf(t, s.policy(), native)
				if _, problems := seccomp.Spec(table); problems != nil && name == "runc" {
					continue
				}
				testCalls := make([]testCall, 100)
				for i := range testCalls {
					call, _ := table.Call(pick(random, subjectNames...))
					args := s.args(random)
					testCalls[i] = testCall{int64(call.Number), args, s.effect(call.Name, args)}
				}
				try(t, under(t, table, probe), testCalls...)
				tried++
			}
		})
	}
}

func TestADeniedSocketFamilyHasNoWayRound(t *testing.T) {
	const unix, stream, i386Entry, x32 = 1, 1, -2, 0x40000000
	probe, open := seccomptest.BuildC(t, probeSource), policy.New().WithBaseline(false)
	table := tableOf(t, open.WithSyscallRule(sysrule.Rule{
		Name: "socket", Action: sysrule.Deny, Errno: "EACCES", Args: []sysrule.ArgCondition{{Equals: "AF_UNIX"}},
	}), native)
	number := func(name string) int64 { call, _ := table.Call(name); return int64(call.Number) }
	failure := func(errno uint16) systable.Effect {
		return systable.Effect{Action: sysrule.Deny, Errno: errno}
	}
	plain, highBits := systable.Args{unix, stream}, systable.Args{1<<32 | unix, stream}

	// With no filter the kernel drops the high bits, and io_uring gets as far as its null pointer.
	const efault, eacces = 14, 13
	try(t, underBwrap(t, tableOf(t, open, native), probe),
		testCall{number("socket"), highBits, allowed}, testCall{number: number("io_uring_setup"), want: failure(efault)})
	testCalls := []testCall{
		{number("socket"), plain, failure(eacces)},
		{number("socket"), highBits, failure(eacces)},
		{number("socket"), systable.Args{2, stream}, allowed},
		{number: number("io_uring_setup"), want: eperm},
	}
	if native == host.AMD64 {
		testCalls = append(testCalls, testCall{number: i386Entry, want: killed}, testCall{x32 | number("socket"), plain, killed})
	}
	try(t, underBwrap(t, table, probe), testCalls...)
	try(t, underRunc(t, table, probe), testCalls...)
}

func TestEverydayProgramsWork(t *testing.T) {
	programs := map[string]string{
		"sh":      `echo 40 | { read -r n; echo $((n + 2)); }`,
		"git":     `git init -q r && cd r && echo 42 >f && git add f && git -c user.name=a -c user.email=a@example.org commit -qm m && git show HEAD:f`,
		"python3": `python3 -c 'import threading; t = threading.Thread(target=print, args=(42,)); t.start(); t.join()'`,
		"node":    `node -e 'require("child_process").exec("echo 42", (_, out) => console.log(out))'`,
		"go":      `echo 'package main; func main() { println(42) }' >m.go && go tool compile -p main m.go && go list -f 42 m.go`,
	}
	service := policy.New().WithSyscallDefault(sysrule.Deny).WithAllowSyscalls("@system-service")
	for name, p := range map[string]policy.Policy{"baseline": policy.New(), "system-service": service} {
		for program, script := range programs {
			t.Run(name+"/"+program, func(t *testing.T) {
				t.Parallel()
				testenv.Tool(t, program)
				out, err := underBwrap(t, tableOf(t, p, native), "sh", "-c", script).CombinedOutput()
				if err != nil || strings.TrimSpace(string(out)) != "42" {
					t.Errorf("%v: %s", err, out)
				}
			})
		}
	}
}
