package seccomptest

import (
	"bytes"
	_ "embed" // for the C source
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
)

//go:embed testdata/export.c
var exportSource string

// BuildC compiles a C program to a place from which every user can run it.
func BuildC(t testing.TB, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(testenv.Dir(t), "program")
	cc := exec.Command(testenv.Tool(t, "gcc"), append([]string{"-x", "c", "-", "-o", program}, flags...)...)
	cc.Stdin = strings.NewReader(source)
	if out, err := cc.CombinedOutput(); err != nil {
		testenv.Unavailable(t, "gcc %s: %v\n%s", flags, err, out)
	}
	return program
}

// Libseccomp is the machine's libseccomp.
type Libseccomp struct{ program string }

// NewLibseccomp builds a small program against the library.
func NewLibseccomp(t testing.TB) Libseccomp {
	t.Helper()
	return Libseccomp{BuildC(t, exportSource, "-lseccomp")}
}

// Layout is how libseccomp finds a call.
type Layout int

// The values of SCMP_FLTATR_CTL_OPTIMIZE.
const (
	List Layout = 1
	Tree Layout = 2
)

// Compile hands a profile's rules to libseccomp, as a runtime would, for one ABI.
func (l Libseccomp) Compile(t testing.TB, spec *specs.LinuxSeccomp, arch host.Arch, layout Layout) []byte {
	t.Helper()
	operators := []specs.LinuxSeccompOperator{
		1: specs.OpNotEqual, specs.OpLessThan, specs.OpLessEqual, specs.OpEqualTo, specs.OpGreaterEqual, specs.OpGreaterThan, specs.OpMaskedEqual,
	}
	var rules, complaint bytes.Buffer
	fmt.Fprintln(&rules, AuditArch(arch), actionValue(spec.DefaultAction, spec.DefaultErrnoRet), layout)
	for _, rule := range spec.Syscalls {
		for _, name := range rule.Names {
			fmt.Fprintln(&rules, name, actionValue(rule.Action, rule.ErrnoRet), len(rule.Args))
			for _, arg := range rule.Args {
				fmt.Fprintln(&rules, arg.Index, slices.Index(operators, arg.Op), arg.Value, arg.ValueTwo)
			}
		}
	}
	export := exec.Command(l.program)
	export.Stdin, export.Stderr = &rules, &complaint
	raw, err := export.Output()
	if err != nil {
		t.Fatalf("libseccomp: %v: %s", err, &complaint)
	}
	return raw
}

func actionValue(action specs.LinuxSeccompAction, errno *uint) uint {
	if action == specs.ActErrno && errno != nil {
		return 0x50000 | *errno
	}
	return map[specs.LinuxSeccompAction]uint{
		specs.ActAllow: 0x7fff0000, specs.ActLog: 0x7ffc0000, specs.ActErrno: 0x50001, specs.ActKillProcess: 0x80000000,
	}[action]
}
