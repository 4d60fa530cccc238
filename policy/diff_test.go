package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

func forDiff(t rapid.TB, p policy.Policy) *policy.Resolved {
	t.Helper()
	r, problems := policy.Resolve(p, memoryHost(), policy.ResolveOptions{Search: policy.SearchNothing, Baseline: asBaseline(policy.New().Tmpfs("/tmp", "~"))})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestDiff(t *testing.T) {
	none := policy.New()
	project := none.ReadWrite(".")
	family := func(value sysrule.Value) policy.Policy {
		return none.WithSyscallRule(sysrule.Rule{Name: "socket", Action: sysrule.Deny, Args: []sysrule.ArgCondition{{Min: value, Max: "10"}}})
	}
	memory := func(size policy.Bytes) policy.Policy {
		return none.WithLimits(policy.Limits{Memory: policy.Limit[policy.Bytes]{Value: size}})
	}
	protected := project
	protected.Sources = []policy.Path{{Text: "/p/policy.hcl"}}
	for name, c := range map[string]struct {
		before, after policy.Policy
		want          []string
	}{
		"redundant entries":   {project.Deny("**/.env*"), project.ReadWrite("./a").Deny("**/.env.local", "**/.env*", "/elsewhere").Tmpfs("/tmp/x"), nil},
		"the policy's file":   {protected, project, nil},
		"a grant":             {none, none.ReadOnly("~/.ssh"), []string{"wider: can now read ~/.ssh"}},
		"a carved path":       {project.ReadOnly("./.git"), project, []string{"wider: can now write ./.git"}},
		"a tighter pattern":   {project.Deny("**/.env*"), project.Deny("**/.env"), []string{"wider: can now read and write ./.envx"}},
		"an anchored pattern": {project.Deny("**/key"), project.Deny("./key", "./*/key"), []string{"wider: can now read and write ./x/x/key"}},
		"two wildcards meet": {
			project.Deny("./a*"), project.DenyExcept([]string{"./a*"}, []string{"./*z"}), []string{"wider: can now read and write ./axz"},
		},
		"a mount's name": {
			none.Mount("/a", "./x", policy.ReadOnly), none.Mount("/b", "./x", policy.ReadOnly),
			[]string{"neutral: now sees ./x at /b", "neutral: no longer sees ./x at /a"},
		},
		"a mount round scratch space": {
			project.Tmpfs("./x"), project.Tmpfs("./x").Mount("/m", ".", policy.ReadOnly),
			[]string{"wider: can now read ./x, as /m/x", "neutral: now sees . at /m"},
		},
		"a socket in a grant":     {none.ReadWrite("/run"), none.ReadWrite("/run").Sockets("/run/s"), []string{"wider: can now connect to the socket /run/s"}},
		"a device":                {none, none.Devices("/dev/kvm"), []string{"wider: can now use the device /dev/kvm"}},
		"a standard device":       {none.Deny("/dev/tty"), none, []string{"wider: can now read and write /dev/tty"}},
		"part of /proc":           {none.Deny("/proc/cpuinfo"), none, []string{"wider: can now read /proc/cpuinfo"}},
		"an unset variable":       {none.WithPassEnv("AWS_*").WithUnsetEnv("*_KEY"), none.WithPassEnv("AWS_*"), []string{"wider: can now read the caller's variable AWS_KEY"}},
		"a value":                 {none.WithEnv("A", "1"), none.WithEnv("A", "2"), []string{"neutral: now has another value in A"}},
		"an argument":             {family("2"), family("3"), []string{"wider: can now call socket(2)"}},
		"a limit":                 {memory(1 << 30), memory(1 << 20), []string{"narrower: can no longer exceed memory = 1MiB"}},
		"a host under a wildcard": {none.WithAllowHosts("*.example.org"), none.WithAllowHosts("*.example.org", "a.example.org:80"), nil},
		"any port":                {none.WithAllowHosts("example.org:443"), none.WithAllowHosts("example.org"), []string{"wider: can now connect to example.org:444"}},
		"half a range":            {none.WithAllowHosts("192.0.2.0/25"), none.WithAllowHosts("192.0.2.0/24"), []string{"wider: can now connect to 192.0.2.128:443"}},
		"a range behind a name": {
			none.WithAllowHosts("example.org").WithDenyHosts("192.0.2.0/24"), none.WithAllowHosts("example.org"),
			[]string{"wider: can now connect to 192.0.2.0:443, if an allowed name resolves to it"},
		},
		"a gap left open":     {none.WithAcceptGaps("g"), none.WithAcceptGaps("g", "run:g"), []string{"wider: can now run with the gap g open, even where it could be closed"}},
		"a gap on one target": {none.WithAcceptGaps("g"), none.WithAcceptGaps("oci:g"), []string{"narrower: can no longer run with the gap g open"}},
	} {
		var got []string
		for _, change := range policy.Diff(forDiff(t, c.before), forDiff(t, c.after)) {
			got = append(got, string(change.Direction)+": "+change.Message)
		}
		if difference := cmp.Diff(c.want, got); difference != "" {
			t.Errorf("%s:\n%s", name, difference)
		}
		got = nil
		for _, change := range policy.Widenings(forDiff(t, c.before), forDiff(t, c.after)) {
			got = append(got, "wider: "+change.Message)
		}
		if wider := slices.DeleteFunc(c.want, func(line string) bool { return !strings.HasPrefix(line, "wider") }); !slices.Equal(wider, got) {
			t.Errorf("%s: the widenings are %q", name, got)
		}
	}
}

func TestDiffConcedesWhatItCannotDecide(t *testing.T) {
	var tangled []string
	for i := range 24 {
		tangled = append(tangled, fmt.Sprintf("**/a%d/**/b%d", i, i))
	}
	// An exception at any depth puts every rule of its group in question.
	before, after := forDiff(t, policy.New().ReadWrite(".").Deny(tangled...)), forDiff(t, policy.New().ReadWrite(".").DenyExcept(tangled, []string{"**/c"}))
	if !slices.ContainsFunc(policy.Diff(before, after), func(c policy.Change) bool { return c.Undecided && c.Direction == policy.Wider }) {
		t.Error("an unfinished comparison does not count as wider")
	}
	if changes := policy.Diff(before, before); changes != nil {
		t.Errorf("a policy differs from itself: %v", changes)
	}
	if changes := policy.Diff(before, forDiff(t, policy.New().ReadWrite(".").Deny(tangled...).Deny("./c"))); len(changes) != 1 || changes[0].Undecided {
		t.Errorf("rules that both have were searched: %v", changes)
	}
}

func TestDiffDecidesManyPatternsBesideManyExceptions(t *testing.T) {
	parts := []policy.Policy{policy.New().ReadWrite(".")}
	var patterns []string
	for i := range 800 {
		patterns = append(patterns, fmt.Sprintf("./**/*.key%d", i))
		parts = append(parts, policy.New().DenyExcept([]string{fmt.Sprint("./d", i)}, []string{fmt.Sprintf("./d%d/open", i)}))
	}
	before := policy.Combine(policy.New().Deny(patterns...), policy.Combine(parts...))
	changes := policy.Diff(forDiff(t, before), forDiff(t, before.Deny("./d7/open/new")))
	if len(changes) != 1 || changes[0].Message != "can no longer read and write ./d7/open/new" {
		t.Errorf("got %v", changes)
	}
}

var globs = []string{"a", "b", "ab", "*", "a*", "*b", "*a*", "b*a", "a*b"}

func drawPattern(t *rapid.T) string {
	word := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "word") }
	return word("/", "/a/", "/b/", "**/", "/a/**/", "/*/") + word(globs...) + word("", "", "/"+word(globs...), "/**/"+word(globs...))
}

func drawEntry(t *rapid.T) policy.Policy {
	word := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "word") }
	path := func() string { return word("/a", "/b", "/a/a", "/a/b", "/a/ab", "/b/a", "/a/b/a") }
	glob := func() string { return word(globs...) }
	pattern := func() string { return drawPattern(t) }
	hosts := func() string {
		return word("a.test", "*.test", "*.a.test", "localhost", "192.0.2.0/30", "192.0.2.0/31", "192.0.2.2") + word("", ":80", ":443")
	}
	p := policy.New()
	return rapid.SampledFrom([]func() policy.Policy{
		func() policy.Policy { return p.ReadWrite(word("/a", "/b")) },
		func() policy.Policy { return p.ReadOnly(path()) },
		func() policy.Policy { return p.ReadWrite(path()) },
		func() policy.Policy { return p.Tmpfs(path()) },
		func() policy.Policy { return p.Mount(path(), path(), policy.ReadOnly) },
		func() policy.Policy { return p.Mount(path(), path(), policy.ReadWrite) },
		func() policy.Policy { return p.Deny(pattern()) },
		func() policy.Policy { return p.WithDenyWrite(pattern()) },
		func() policy.Policy { return p.WithDenyWriteExcept([]string{pattern()}, []string{pattern()}) },
		func() policy.Policy { return p.DenyExcept([]string{pattern()}, []string{pattern(), pattern()}) },
		func() policy.Policy {
			return p.DenyExcept([]string{path(), path()}, []string{path(), word(path(), pattern())})
		},
		func() policy.Policy { return p.WithAllowHosts(hosts()) },
		func() policy.Policy { return p.WithDenyHosts(hosts()) },
		func() policy.Policy { return p.WithAllowNetwork(word("off", "on") == "on").WithLoopbackPorts(80) },
		func() policy.Policy { return p.WithPassEnv(glob()) },
		func() policy.Policy { return p.WithUnsetEnv(glob()) },
		func() policy.Policy { return p.WithEnv(word("a", "ab"), "fixed") },
		func() policy.Policy {
			condition := sysrule.ArgCondition{Index: rapid.IntRange(0, 1).Draw(t, "index"), Min: sysrule.Value(word("1", "2", "3")), Mask: sysrule.Value(word("", "3"))}
			return p.WithSyscallRule(sysrule.Rule{Name: "kill", Action: sysrule.Deny, Args: []sysrule.ArgCondition{condition}})
		},
	}).Draw(t, "entry")()
}

// allowed lists all that a policy allows over a small alphabet, without any of Diff's code.
func allowed(r *policy.Resolved) map[string]bool {
	names := []string{"a", "b", "c", "ab", "ba", "acb", "bab"}
	all, caller := map[string]bool{}, map[string]string{}
	var visit func(path string, depth int)
	visit = func(path string, depth int) {
		// Every name is tried, so that every mount is.
		for _, name := range append(r.Names(path), path) {
			if view := r.Look(name); view.Source == path {
				for access := policy.CanRead; access <= view.Access; access++ {
					all[access.String()+" "+path] = true
				}
			}
		}
		for _, name := range names[:len(names)*min(depth, 1)] {
			visit(path+"/"+name, depth-1)
		}
	}
	visit("/a", 3)
	visit("/b", 2)
	for _, name := range names {
		caller[name] = "caller's"
	}
	for _, pair := range r.Environment.Values(caller) {
		all[pair] = strings.HasSuffix(pair, "=caller's")
	}
	for _, name := range []string{"a.test", "b.test", "b.a.test", "other", "localhost", "::1", "192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4"} {
		for _, port := range []uint16{22, 80, 443} {
			all[fmt.Sprint(name, port)] = r.Decide(policy.Connect{Host: name, Port: port}).Verdict == policy.Allow
		}
	}
	for i := range uint64(25) {
		all[fmt.Sprint("kill", i)] = r.Decide(policy.Syscall{Name: "kill", Args: []uint64{i / 5, i % 5}}).Verdict == policy.Allow
	}
	return all
}

func TestDiffIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entries := func(least, most int) policy.Policy {
			return policy.Combine(rapid.SliceOfN(rapid.Custom(drawEntry), least, most).Draw(t, "entries")...)
		}
		shared := policy.Combine(policy.New().ReadWrite("/a"), entries(1, 5))
		// The same patterns with other exceptions are where a common rule can still let something be gained.
		patterns := []string{drawPattern(t), drawPattern(t)}
		excepting := func() policy.Policy {
			return policy.New().DenyExcept(patterns, rapid.SliceOfN(rapid.Custom(drawPattern), 0, 1).Draw(t, "exceptions"))
		}
		before, after := forDiff(t, policy.Combine(shared, entries(0, 2), excepting())), forDiff(t, policy.Combine(excepting(), entries(0, 2), shared))
		sides := map[policy.Direction][2]*policy.Resolved{policy.Wider: {before, after}, policy.Narrower: {after, before}}
		found := map[policy.Direction]bool{}
		for _, change := range policy.Diff(before, after) {
			found[change.Direction] = true
			if change.Undecided {
				t.Fatalf("undecided: %s", change.Message)
			} else if change.Direction == policy.Neutral || change.Field == "network" && change.Witness.Action == "" {
				continue
			}
			for i, r := range sides[change.Direction] {
				if allows(r, change) != (i == 1) {
					t.Fatalf("the witness of %q does not hold on side %d", change.Message, i)
				}
			}
		}
		for direction, pair := range sides {
			if found[direction] {
				continue
			}
			had := allowed(pair[0])
			for what, has := range allowed(pair[1]) {
				if has && !had[what] {
					t.Fatalf("not reported as %s: %s", direction, what)
				}
			}
		}
	})
}

// allows asks Decide about a change's witness.
func allows(r *policy.Resolved, change policy.Change) bool {
	switch subject := change.Witness.Subject.Text; change.Field {
	case "environment":
		name := change.Message[strings.LastIndex(change.Message, " ")+1:]
		return slices.Contains(r.Environment.Values(map[string]string{name: "caller's"}), name+"=caller's")
	case "files":
		names := r.Names(subject)
		if paths.Within(subject, "/dev") || paths.Within(subject, "/proc") {
			names = []string{subject}
		}
		return slices.ContainsFunc(names, func(name string) bool {
			query := map[policy.Action]policy.Query{policy.Reading: policy.Read(name), policy.Writing: policy.Write(name)}[change.Witness.Action]
			return r.Decide(query).Verdict == policy.Allow
		})
	}
	answer, _ := r.Answer(change.Witness)
	return answer.Verdict == policy.Allow
}
