package seccomp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// subjects are calls that do no harm whatever their arguments, with the bits that the kernel reads of each.
var subjects = map[string][3]uint64{
	"getppid":     {math.MaxUint64, math.MaxUint64, math.MaxUint64},
	"getsid":      {math.MaxUint32, math.MaxUint64, math.MaxUint64},
	"getpriority": {math.MaxUint32, math.MaxUint32, math.MaxUint64},
	"getpgid":     {math.MaxUint32, math.MaxUint64, math.MaxUint64},
}

var subjectNames = []string{"getpgid", "getppid", "getpriority", "getsid"}

// sample is a random policy on the subjects, kept in a form that can be judged with no table.
type sample struct {
	fallback systable.Effect
	rules    []sampleRule
	// landmarks are the numbers that the conditions mention.
	landmarks []uint64
}

type sampleRule struct {
	name       string
	effect     systable.Effect
	conditions []sampleCondition
}

type sampleCondition struct {
	index       int
	operator    string
	mask, value uint64
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func newSample(random *rand.Rand, maxRules, maxConditions int) sample {
	effect := func() systable.Effect {
		e := systable.Effect{Action: pick(random, sysrule.Allow, sysrule.Allow, sysrule.Log, sysrule.Deny, sysrule.Deny, sysrule.Kill)}
		if e.Action == sysrule.Deny {
			e.Errno = uint16(200 + random.IntN(3))
		}
		return e
	}
	s := sample{fallback: effect(), landmarks: []uint64{0}}
	scattered := random.Uint64() | 1
	for range 1 + random.IntN(maxRules) {
		rule := sampleRule{name: pick(random, subjectNames...), effect: effect()}
		for range pick(random, 0, 1, 1, 1, maxConditions, maxConditions) {
			c := sampleCondition{index: random.IntN(3), operator: pick(random, "equals", "equals", "not_equals", "min", "max")}
			c.mask = subjects[rule.name][c.index] & pick(random, math.MaxUint64, math.MaxUint64, 0xf, 0x5a, 0xff_0000_00f0, scattered)
			c.value = c.mask & pick(random, random.Uint64N(16), random.Uint64N(16), 1<<32-random.Uint64N(3), random.Uint64(), math.MaxUint64)
			rule.conditions, s.landmarks = append(rule.conditions, c), append(s.landmarks, c.value, c.mask)
		}
		s.rules = append(s.rules, rule)
	}
	return s
}

// effect is the model: of the rules that match, the strongest decides, then one with conditions, then the lower errno.
func (s sample) effect(name string, args systable.Args) systable.Effect {
	effect, best := s.fallback, -1
	for _, rule := range s.rules {
		fails := slices.ContainsFunc(rule.conditions, func(c sampleCondition) bool {
			arg := args[c.index] & c.mask
			return !map[string]bool{"equals": arg == c.value, "not_equals": arg != c.value, "min": arg >= c.value, "max": arg <= c.value}[c.operator]
		})
		rank := int(rule.effect.Action)*10000 + min(len(rule.conditions), 1)*1000 - int(rule.effect.Errno)
		if rule.name == name && !fails && rank > best {
			effect, best = rule.effect, rank
		}
	}
	return effect
}

// args returns arguments on and around the edges of the conditions.
func (s sample) args(random *rand.Rand) (args systable.Args) {
	for i := range args {
		args[i] = pick(random, s.landmarks...) + pick[uint64](random, 0, 0, 0, 1, math.MaxUint64)
		args[i] ^= pick(random, 0, 0, 0, 1<<random.IntN(64), random.Uint64()<<32)
	}
	return args
}

// policy allows every call but the subjects, so that a real program can run under it.
func (s sample) policy() policy.Policy {
	rule := func(name string, effect systable.Effect) sysrule.Rule {
		r := sysrule.Rule{Name: name, Action: effect.Action}
		if effect.Action == sysrule.Deny {
			r.Errno = sysrule.Value(strconv.Itoa(int(effect.Errno)))
		}
		return r
	}
	others := sysrule.Rule{Name: "@known", Action: sysrule.Allow}
	for _, name := range subjectNames {
		others.Except = append(others.Except, diag.Name{Text: name})
	}
	p := policy.New().WithBaseline(false).WithSyscallRule(others)
	p.Syscalls.Default = rule("", s.fallback)
	for _, sampled := range s.rules {
		r := rule(sampled.name, sampled.effect)
		// A profile's rules may contradict themselves, as random ones do.
		r.FromProfile = true
		for _, c := range sampled.conditions {
			arg := sysrule.ArgCondition{Index: c.index, Mask: hex(c.mask)}
			*map[string]*sysrule.Value{"equals": &arg.Equals, "not_equals": &arg.NotEquals, "min": &arg.Min, "max": &arg.Max}[c.operator] = hex(c.value)
			r.Args = append(r.Args, arg)
		}
		p = p.WithSyscallRule(r)
	}
	return p
}

func hex(n uint64) sysrule.Value { return sysrule.Value(fmt.Sprintf("%#x", n)) }

func tableOf(t testing.TB, p policy.Policy, arch host.Arch) systable.Table {
	t.Helper()
	table, problems := p.SyscallTable(arch)
	return must(table, problems)(t)
}

// must returns a function that gives the value, or fails the test if there was an error.
func must[T any](value T, problems diag.List) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err := problems.Err(); err != nil {
			t.Fatal(err)
		}
		return value
	}
}
