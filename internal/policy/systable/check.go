package systable

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

const (
	maxSyscallEntries = 100_000
	maxArgConditions  = 256
)

// unknownConstant is the error for a word that is neither a number nor a known name.
type unknownConstant string

func (name unknownConstant) Error() string {
	return fmt.Sprintf("%q is not a number or a known constant", string(name))
}

// Number returns the value on an architecture, in two's complement if it is negative.
func Number(v sysrule.Value, arch syscalls.Arch) (bits uint64, err error) {
	for word := range strings.SplitSeq(string(v), "|") {
		word = strings.TrimSpace(word)
		if n, err := strconv.ParseUint(word, 0, 64); err == nil {
			bits |= n
		} else if n, err := strconv.ParseInt(word, 0, 64); err == nil {
			bits |= uint64(n)
		} else if n, known := syscalls.Constant(arch, word); known {
			bits |= n
		} else {
			return 0, unknownConstant(word)
		}
	}
	return bits, nil
}

func errnoOf(v sysrule.Value) (uint16, bool) {
	if v == "" {
		return 0, false
	}
	n, known := syscalls.Errno(string(v))
	if !known {
		var err error
		n, err = strconv.ParseUint(string(v), 10, 16)
		known = err == nil && n <= syscalls.MaxErrno
	}
	return uint16(n), known
}

type validator struct{ diag.List }

// Validate reports the entries that have no meaning on any architecture.
func Validate(s sysrule.Set) diag.List {
	var v validator
	if s.Default.Action != 0 {
		v.syscallAction(s.Default)
	}
	entries := 0
	for _, rule := range s.Rules {
		entries += max(len(syscalls.Expand(rule.Name)), 1) * (1 + len(rule.Except) + len(rule.Args))
		if entries > maxSyscallEntries {
			v.Add(diag.Errorf(rule.At, "with their groups spelt out, the syscall rules have more than the limit of %d entries", maxSyscallEntries))
			break
		} else if len(rule.Args) > maxArgConditions {
			v.Add(diag.Errorf(rule.At, "the rule has more than the limit of %d conditions", maxArgConditions))
		}
		v.syscallName(diag.Name{Text: rule.Name, At: rule.At})
		for _, exception := range rule.Except {
			v.syscallName(exception)
		}
		v.syscallAction(rule)
		for _, condition := range rule.Args {
			v.argCondition(condition)
		}
	}
	return v.List
}

func (v *validator) syscallName(name diag.Name) {
	if syscalls.Expand(name.Text) != nil {
		return
	}
	problem := diag.Errorf(name.At, "%q is not a system call of amd64 or arm64", name.Text)
	if strings.HasPrefix(name.Text, "@") {
		problem = diag.Errorf(name.At, "there is no group of system calls named %q", name.Text)
	}
	v.unknownWord(problem, strings.TrimPrefix(name.Text, "SYS_"), syscalls.Names)
}

// unknownWord adds a problem, and a suggestion while that is cheap: the known names are many.
func (v *validator) unknownWord(problem diag.Diagnostic, word string, known func() []string) {
	if len(v.List) < 100 && len(word) <= 64 {
		problem = problem.Suggesting(word, known())
	}
	v.Add(problem)
}

func (v *validator) syscallAction(rule sysrule.Rule) {
	_, known := errnoOf(rule.Errno)
	switch {
	case rule.Action < sysrule.Allow || rule.Action > sysrule.Kill || rule.Action == sysrule.Notify:
		v.Add(diag.Errorf(rule.At, "the action must be allow, log, deny or kill"))
	case rule.Errno == "":
	case rule.Action != sysrule.Deny:
		v.Add(diag.Errorf(rule.At, "errno applies only to the action deny, not to %s", rule.Action))
	case !known:
		v.unknownWord(diag.Errorf(rule.At, "%q is not the name of an errno or a number from 0 to %d", rule.Errno, syscalls.MaxErrno),
			string(rule.Errno), syscalls.ErrnoNames)
	}
}

func (v *validator) argCondition(c sysrule.ArgCondition) {
	if c.Index < 0 || c.Index >= syscalls.MaxArgs {
		v.Add(diag.Errorf(c.At, "an argument's index is 0 to %d, not %d", syscalls.MaxArgs-1, c.Index))
	}
	if c.Equals+c.NotEquals+c.Min+c.Max == "" {
		v.Add(diag.Errorf(c.At, "the condition needs equals, not_equals, min or max").
			WithHint("to match when any bit of a mask is set, add not_equals = 0"))
	}
	for _, bound := range []sysrule.Value{c.Min, c.Max} {
		if strings.HasPrefix(string(bound), "-") {
			v.Add(diag.Errorf(c.At, "min and max compare unsigned numbers, so %s cannot be a bound", bound).
				WithHint(`to match every negative int, write min = "0x80000000"`))
		}
	}
	for _, value := range valuesOf(c) {
		if value == "" {
			continue
		}
		_, onAMD64 := Number(value, syscalls.AMD64)
		_, onARM64 := Number(value, syscalls.ARM64)
		if name, unknown := errors.AsType[unknownConstant](onAMD64); unknown && onARM64 != nil {
			v.unknownWord(diag.Errorf(c.At, "%v", name), string(name), syscalls.ConstantNames)
		}
	}
}
