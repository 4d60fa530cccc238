package seccomp

import (
	"math"
	"slices"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// maxComparisons keeps the runtime's program within the kernel's limit: libseccomp
// spends up to six instructions on a masked comparison, and one on each name.
const maxComparisons = (maxInstructions - 500) / 6

var runtimeActions = [...]specs.LinuxSeccompAction{
	sysrule.Allow:  specs.ActAllow,
	sysrule.Log:    specs.ActLog,
	sysrule.Notify: specs.ActNotify,
	sysrule.Deny:   specs.ActErrno,
	sysrule.Kill:   specs.ActKillProcess,
}

// JSON returns [Spec] as a file that Docker, Podman and OCI runtimes all read.
func JSON(table systable.Table) ([]byte, diag.List) {
	spec, problems := Spec(table)
	text, err := jsonfmt.Indented(spec)
	if err != nil {
		problems.Add(diag.Errorf(diag.Range{}, "cannot write the profile: %v", err))
	}
	return text, problems
}

// Spec returns the filter as the seccomp section of an OCI configuration. Runtimes
// give rules no order, so no two of them overlap. Only the native ABI is listed.
func Spec(table systable.Table) (*specs.LinuxSeccomp, diag.List) {
	fallback := table.Default.Effect
	fallback.Action = max(fallback.Action, sysrule.Allow)
	spec := &specs.LinuxSeccomp{DefaultAction: runtimeActions[fallback.Action], DefaultErrnoRet: errnoOf(fallback), Architectures: []specs.Arch{specs.ArchX86_64}}
	if table.Arch == host.ARM64 {
		spec.Architectures[0] = specs.ArchAARCH64
	}

	var conditional []specs.LinuxSyscall
	ruleFor, budget := map[systable.Effect]int{}, maxComparisons
	for _, call := range table.Effects().Calls {
		if call.Branches != nil {
			conditional = append(conditional, conditionalRules(call, fallback, &budget)...)
			continue
		}
		// runc answers ENOSYS above the highest call listed, so recent calls are listed even if they get the default.
		effect := call.Outcome.Effect
		if effect == fallback && (!fallback.Action.Blocks() || call.Number < syscalls.FirstShared) {
			continue
		}
		if _, started := ruleFor[effect]; !started {
			ruleFor[effect] = len(spec.Syscalls)
			spec.Syscalls = append(spec.Syscalls, runtimeRule(effect, nil))
		}
		rule := &spec.Syscalls[ruleFor[effect]]
		rule.Names = append(rule.Names, call.Name)
	}
	spec.Syscalls = append(spec.Syscalls, conditional...)

	problems := skippedNames(table)
	if budget < 0 {
		problems.Add(diag.Errorf(busiestRule(table), "as JSON, the conditions on arguments need more than the limit of %d comparisons", maxComparisons).
			WithHint("JSON spells out a range bit by bit; use fewer ranges in one call, or the BPF form"))
	}
	return spec, problems
}

func errnoOf(effect systable.Effect) *uint {
	if effect.Action != sysrule.Deny {
		return nil
	}
	return new(uint(effect.Errno))
}

func runtimeRule(effect systable.Effect, args []specs.LinuxSeccompArg, names ...string) specs.LinuxSyscall {
	return specs.LinuxSyscall{Names: names, Action: runtimeActions[effect.Action], ErrnoRet: errnoOf(effect), Args: args}
}

// conditionalRules spells out a call's cases as masked comparisons. JSON's other
// operators see all 64 bits of a register, and a rule can test each argument only once.
func conditionalRules(call systable.Entry, fallback systable.Effect, budget *int) (rules []specs.LinuxSyscall) {
	var spell func(c systable.Case, index int, args []specs.LinuxSeccompArg)
	spell = func(c systable.Case, index int, args []specs.LinuxSeccompArg) {
		if index == syscalls.MaxArgs {
			*budget -= len(args)
			rules = append(rules, runtimeRule(c.Effect, args, call.Name))
			return
		}
		for pattern := range c.When.Patterns(index) {
			if *budget < 0 {
				return
			}
			spell(c, index+1, append(slices.Clip(args), comparison(index, pattern)...))
		}
	}
	for c := range call.Cases(nil) {
		if c.Effect != fallback {
			spell(c, 0, nil)
		}
	}
	return rules
}

func comparison(index int, pattern systable.ArgPattern) []specs.LinuxSeccompArg {
	switch pattern.Mask {
	case 0:
		return nil
	case math.MaxUint64:
		return []specs.LinuxSeccompArg{{Index: uint(index), Op: specs.OpEqualTo, Value: pattern.Value}}
	}
	return []specs.LinuxSeccompArg{{Index: uint(index), Op: specs.OpMaskedEqual, Value: pattern.Mask, ValueTwo: pattern.Value}}
}

// lastWidelyKnown is the newest call that libseccomp 2.5.3 has a name for.
const lastWidelyKnown = 448

// skippedNames reports the denials that a runtime may drop without a word.
func skippedNames(table systable.Table) (gaps diag.List) {
	if table.Default.Action.Blocks() {
		return nil
	}
	for _, call := range table.Calls {
		// These two are recent, but were given numbers among the old calls.
		if call.Number <= lastWidelyKnown && call.Name != "uretprobe" && call.Name != "uprobe" {
			continue
		}
		for c := range call.Cases(nil) {
			if c.Action.Blocks() {
				gaps.Add(enforce.RecentSyscall.At(c.At, "a runtime whose libseccomp does not know %s will allow it", call.Name))
			}
		}
	}
	return gaps.Sorted()
}
