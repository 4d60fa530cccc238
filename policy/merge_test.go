package policy_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

func TestMain(m *testing.M) {
	// Seeded, unless the command line says otherwise.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var samePolicy = cmp.Options{
	cmpopts.IgnoreTypes(diag.Range{}), cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b sysrule.Set) bool { return len(systable.Places(a)) == len(systable.Places(b)) }),
}

var launches = func() (all []policy.Condition) {
	for _, platform := range []host.OS{host.Linux, host.Darwin} {
		for _, program := range []string{"", "vi", "cc"} {
			all = append(all, policy.Condition{Platform: platform, Program: program})
		}
	}
	return all
}()

func drawBody(t *rapid.T) policy.Policy {
	word := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "word") }
	path := func() string { return word("/a", "/a/b", "/c", "~/d", "./e") }
	on := func() bool { return rapid.Bool().Draw(t, "on") }
	p := policy.New()
	for range rapid.IntRange(0, 5).Draw(t, "entries") {
		p = rapid.SampledFrom([]func() policy.Policy{
			func() policy.Policy { return p.ReadOnly(path()) },
			func() policy.Policy { return p.ReadWrite(path()) },
			func() policy.Policy { return p.Mount(path(), path(), policy.ReadOnly) },
			func() policy.Policy { return p.Deny(path()) },
			func() policy.Policy { return p.DenyExcept([]string{path()}, []string{path()}) },
			func() policy.Policy { return p.WithDenyWrite(path()) },
			func() policy.Policy { return p.StartIn(path()) },
			func() policy.Policy { return p.WithEnv(word("A", "B"), word("1", "2", "3")) },
			func() policy.Policy { return p.WithEnv("A", word("4", "5")) },
			func() policy.Policy { return p.WithPassEnv(word("A", "X*")).WithUnsetEnv(word("B", "C")) },
			func() policy.Policy { return p.WithAllowNetwork(on()) },
			func() policy.Policy { return p.WithNewSession(on()) },
			func() policy.Policy { return p.WithNewSession(false) },
			func() policy.Policy { return p.WithBaseline(on()) },
			func() policy.Policy {
				return p.WithLimits(policy.Limits{Processes: policy.Limit[policy.Count]{Value: policy.Count(rapid.IntRange(1, 3).Draw(t, "limit"))}})
			},
		}).Draw(t, "entry")()
	}
	return p
}

// drawBlocks returns the bodies of a file in written order, each under its condition.
func drawBlocks(t *rapid.T) (blocks []policy.Branch) {
	for range rapid.IntRange(0, 4).Draw(t, "blocks") {
		blocks = append(blocks, policy.Branch{Body: drawBody(t), When: policy.Condition{
			Platform: rapid.SampledFrom([]host.OS{"", "", host.Linux, host.Darwin}).Draw(t, "platform"),
			Program:  rapid.SampledFrom([]string{"", "", "vi", "cc"}).Draw(t, "program"),
		}})
	}
	return blocks
}

func drawPolicy(t *rapid.T) policy.Policy {
	return policy.Combine(policy.Policy{Branches: drawBlocks(t)})
}

// meaning is a selected policy with its lists in no particular order.
func meaning(p policy.Policy) []string {
	facts := []string{fmt.Sprint(p.WorkingDir, p.NewSession.Or(true), p.AllowNetwork.Or(false), p.Baseline.Or(true), p.Limits.Processes.Value)}
	for _, g := range p.Grants {
		facts = append(facts, fmt.Sprint(g.Kind, g.Path, g.From))
	}
	for _, denial := range p.Denials {
		for _, path := range denial.Paths {
			facts = append(facts, fmt.Sprint("deny", path, denial.Except))
		}
	}
	for _, path := range p.DenyWrite {
		facts = append(facts, fmt.Sprint("deny_write", path))
	}
	for _, v := range p.Env {
		facts = append(facts, v.Name+"="+v.Value)
	}
	for _, name := range slices.Concat(p.PassEnv, p.UnsetEnv) {
		facts = append(facts, name.Text)
	}
	slices.Sort(facts)
	return facts
}

func requireSameMeaning(t *rapid.T, want func(policy.Condition) policy.Policy, got policy.Policy) {
	for _, launch := range launches {
		if diff := cmp.Diff(meaning(want(launch)), meaning(got.Select(launch))); diff != "" {
			t.Fatalf("for %v (-want +got):\n%s", launch, diff)
		}
	}
}

func TestMergeIsAssociative(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := drawPolicy(t), drawPolicy(t), drawPolicy(t)
		requireSameMeaning(t, policy.Merge(policy.Merge(a, b), c).Select, policy.Merge(a, policy.Merge(b, c)))
		requireSameMeaning(t, policy.Merge(a, b, c).Select, policy.Merge(a, policy.Merge(b, c)))
	})
}

func TestMergeIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawPolicy(t)
		requireSameMeaning(t, a.Select, policy.Merge(a, a))
		if diff := cmp.Diff(policy.Merge(a), policy.Merge(a, a), samePolicy); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestSelectingCommutesWithMerge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawPolicy(t), drawPolicy(t)
		requireSameMeaning(t, func(c policy.Condition) policy.Policy { return policy.Merge(a.Select(c), b.Select(c)) }, policy.Merge(a, b))
	})
}

func TestCombiningKeepsTheWrittenOrderOfBlocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written := policy.Policy{Branches: append(drawBlocks(t), drawBlocks(t)...)}
		requireSameMeaning(t, written.Select, policy.Combine(written))
	})
}

func TestMergeTable(t *testing.T) {
	p := policy.New()
	wall := func(d time.Duration) policy.Policy {
		return p.WithLimits(policy.Limits{WallTime: policy.Limit[time.Duration]{Value: d}})
	}
	for name, c := range map[string]struct{ left, right, want policy.Policy }{
		"lists keep their order":            {p.ReadOnly("/b", "/a"), p.ReadOnly("/c", "/a/", "//b"), p.ReadOnly("/b", "/a", "/c")},
		"network is on if either says so":   {p.WithAllowNetwork(true), p.WithAllowNetwork(false), p.WithAllowNetwork(true)},
		"silence counts as a new session":   {p.WithNewSession(false), p, p},
		"both give up the new session":      {p.WithNewSession(false), p.WithNewSession(false), p.WithNewSession(false)},
		"the baseline is off if either":     {p.WithBaseline(false), p.WithBaseline(true), p.WithBaseline(false)},
		"the later directory wins":          {p.StartIn("/a"), p.StartIn("/b"), p.StartIn("/b")},
		"an unset directory does not":       {p.StartIn("/a"), p, p.StartIn("/a")},
		"the later variable wins":           {p.WithEnv("A", "1").WithEnv("B", "1"), p.WithEnv("A", "2"), p.WithEnv("A", "2").WithEnv("B", "1")},
		"the lower limit wins":              {wall(time.Second), wall(time.Hour), wall(time.Second)},
		"exceptions stay with their denies": {p.Deny("/a"), p.DenyExcept([]string{"/a"}, []string{"/a/b"}), p.Deny("/a").DenyExcept([]string{"/a"}, []string{"/a/b"})},
	} {
		if diff := cmp.Diff(c.want, policy.Merge(c.left, c.right), samePolicy); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	if policy.Combine(p, p.WithNewSession(false)).NewSession.Or(true) {
		t.Error("a module that never sets new_session had a say in it")
	}
}

func TestFlagsWinOverFiles(t *testing.T) {
	p := policy.New()
	linux := policy.When(policy.Condition{Platform: host.Linux}, diag.Range{}, p.WithAllowNetwork(true).ReadWrite("/a", "/b"))
	files := policy.Combine(p.WithUnsetEnv("A").WithEnv("B", "1"), linux)
	got := files.Override(p.ReadOnly("/a").WithAllowNetwork(false).WithEnv("A", "1").WithUnsetEnv("B")).Select(launches[0])
	want := p.ReadOnly("/a").ReadWrite("/b").WithAllowNetwork(false).WithEnv("A", "1").WithUnsetEnv("B")
	if diff := cmp.Diff(want, got, samePolicy); diff != "" {
		t.Error(diff)
	}
}

func TestBuilderLeavesItsReceiverAlone(t *testing.T) {
	base := policy.New().ReadOnly("/a", "/b", "/c").ReadOnly("/d")
	first, second := base.ReadWrite("/first"), base.ReadWrite("/second")
	if len(base.Grants) != 4 || first.Grants[4].Path.Text != "/first" || second.Grants[4].Path.Text != "/second" {
		t.Errorf("chains share entries: %v, %v", first.Grants, second.Grants)
	}
	if at := first.Grants[4].Path.At.Brief(); at[:len("merge_test.go:")] != "merge_test.go:" {
		t.Errorf("the entry's place is %s", at)
	}
}
