package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// compareSyscalls covers both architectures, since calls, constants and a profile's rules differ between them.
func compareSyscalls(c *comparison) {
	if c.to.Host.OS != host.Linux || c.from.Baseline == c.to.Baseline && sameRules(c.from.Policy.Syscalls, c.to.Policy.Syscalls) {
		return
	}
	s := syscallComparison{comparison: c, reported: map[syscallCause]int{}, counted: map[string]bool{}}
	s.tables(c.from.Syscalls, c.to.Syscalls, "")
	other := host.ARM64
	if c.to.Host.Arch == other {
		other = host.AMD64
	}
	from, _ := c.from.Policy.SyscallTable(other)
	to, _ := c.to.Policy.SyscallTable(other)
	s.tables(from, to, " on "+string(other))
}

func sameRules(s, other sysrule.Set) bool {
	same := func(a, b sysrule.Rule) bool { return systable.Identity(a) == systable.Identity(b) }
	return same(s.Default, other.Default) && slices.EqualFunc(s.Rules, other.Rules, same)
}

// syscallCause groups calls by the lines that decide them. Each group is reported as one change.
type syscallCause struct {
	fromAt, toAt diag.Range
	gained       bool
}

type syscallComparison struct {
	*comparison
	// reported holds an index of changes.
	reported map[syscallCause]int
	counted  map[string]bool
}

func (s syscallComparison) tables(from, to systable.Table, where string) {
	for i, call := range to.Calls[:min(len(from.Calls), len(to.Calls))] {
		for was := range from.Calls[i].Cases(nil) {
			for is := range call.Cases(was.When) {
				if was.Effect != is.Effect {
					s.record(call.Name, is.When, was.Outcome, is.Outcome, where)
				}
			}
		}
	}
	if where == "" && from.Default.Action.Blocks() && !to.Default.Action.Blocks() {
		s.gain(from.Default.At, to.Default.At, "make system calls that cordonc has no name for")
	}
}

func (s syscallComparison) record(name string, when systable.ArgRanges, was, is systable.Outcome, where string) {
	cause := syscallCause{was.At, is.At, was.Action.Blocks() && !is.Action.Blocks()}
	// A loss is found when the policies are swapped, and a neutral change needs finding only once.
	if !cause.gained && (s.reversed || was.Action.Blocks() != is.Action.Blocks()) {
		return
	}
	key := fmt.Sprint(name, cause.gained, was.At, is.At)
	if s.counted[key] {
		return
	}
	s.counted[key] = true
	if index, known := s.reported[cause]; known {
		s.changes[index].More++
		return
	}
	s.reported[cause] = len(s.changes)
	call := exampleCall(name, when)
	if !cause.gained {
		s.differ(was.At, is.At, "meets %q on calling %s%s, rather than %q", is.Effect, call, where, was.Effect)
	} else if change := s.gain(was.At, is.At, "call %s%s", call, where); where == "" {
		change.Witness = Question{Calling, Path{Text: call}}
	}
}

// exampleCall spells a call with as many arguments as the ranges speak of.
func exampleCall(name string, when systable.ArgRanges) string {
	if len(when) == 0 {
		return name
	}
	args, _ := when.Example()
	var words []string
	for _, value := range args[:slices.MaxFunc(when, func(a, b systable.ArgRange) int { return a.Index - b.Index }).Index+1] {
		if value < 256 {
			words = append(words, fmt.Sprint(value))
		} else {
			words = append(words, fmt.Sprintf("%#x", value))
		}
	}
	return name + "(" + strings.Join(words, ", ") + ")"
}
