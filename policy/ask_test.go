package policy_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func resolveAsking(t rapid.TB, p policy.Policy) *policy.Resolved {
	baseline := policy.New().Tmpfs("~", "/tmp")
	for i := range baseline.Grants {
		baseline.Grants[i].Origin = policy.FromBaseline
	}
	h := host.Host{OS: host.Linux, Arch: host.AMD64, Home: "/h", Files: host.NewMemory("/h/a/", "/h/b/", "/tmp/w/", "/h/link -> a")}
	r, problems := policy.Resolve(p, h, policy.ResolveOptions{Baseline: baseline})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAskComesAfterGrantsAndDenies(t *testing.T) {
	r := resolveAsking(t, policy.New().WithAskWithin("~", "/tmp/w").ReadOnly("~/a").Deny("**/.env", "~/link/key").WithDenyWrite("~/frozen").
		WithDenyHosts("bad.example.org").WithAskPath("~/(a|b)/.*", policy.Allow, policy.Allow))
	for query, want := range map[policy.Query]policy.Verdict{
		policy.Read("~/file"): policy.Ask, policy.Write("/tmp/w/file"): policy.Ask, policy.Write("/tmp/private"): policy.Allow,
		policy.Read("/elsewhere"): policy.Deny, policy.Write("~/b/file"): policy.Allow, policy.Write("~/a/file"): policy.Deny,
		policy.Read("~/b/.env"): policy.Deny, policy.Read("~/a/key"): policy.Deny, policy.Read("~/link/file"): policy.Allow,
		policy.Read("~/frozen"): policy.Ask, policy.Write("~/frozen"): policy.Deny, policy.Dial("~/b/socket"): policy.Deny,
		policy.Connect{Host: "example.org", Port: 443}: policy.Ask, policy.Connect{Host: "bad.example.org", Port: 443}: policy.Deny,
	} {
		if got := r.Decide(query); got.Verdict != want {
			t.Errorf("%T %v: got %s (%s), want %s", query, query, got.Verdict, got.Reason, want)
		}
	}
}

func TestDiffMissesNoWideningOfAsk(t *testing.T) {
	paths := []string{"~", "~/a", "~/b", "/tmp/w"}
	draw := rapid.Custom(func(t *rapid.T) policy.Policy {
		some := func(most int) []string { return rapid.SliceOfN(rapid.SampledFrom(paths), 0, most).Draw(t, "paths") }
		verdict := rapid.SampledFrom([]policy.Verdict{policy.Allow, policy.Ask, policy.Deny})
		p := policy.New().WithAskWithin(some(2)...).ReadOnly(some(1)...).WithDenyWrite(some(1)...)
		for _, dir := range some(3) {
			p = p.WithAskPath(dir+rapid.SampledFrom([]string{"", "/.*"}).Draw(t, "end"), verdict.Draw(t, "read"), verdict.Draw(t, "write"))
		}
		return p
	})
	rapid.Check(t, func(t *rapid.T) {
		old := draw.Draw(t, "old")
		changed := draw.Draw(t, "new")
		if rapid.Bool().Draw(t, "only the path blocks differ") {
			changed.Grants, changed.DenyWrite, changed.Ask.Within = old.Grants, old.DenyWrite, old.Ask.Within
		}
		before, after := resolveAsking(t, old), resolveAsking(t, changed)
		if changes := policy.Diff(before, before); len(changes) > 0 {
			t.Fatalf("a policy differs from itself: %v", changes)
		}
		if slices.ContainsFunc(policy.Diff(before, after), func(c policy.Change) bool { return c.Direction == policy.Wider }) {
			return
		}
		for _, dir := range paths {
			for _, action := range []policy.Action{policy.Reading, policy.Writing} {
				q := policy.Question{Action: action, Subject: policy.Path{Text: dir + "/file"}}
				was, _ := before.Answer(q)
				if is, _ := after.Answer(q); is.Verdict > was.Verdict {
					t.Fatalf("%s %s went from %s to %s", action, q.Subject.Text, was.Verdict, is.Verdict)
				}
			}
		}
	})
}

func TestDiffReportsHostsThatCanBeAskedFor(t *testing.T) {
	asking := policy.New()
	asking.Ask.Block = policy.Switch{Set: true, On: true}
	listed := asking.WithAllowHosts("example.org")
	for want, pair := range map[string][2]policy.Policy{
		"any host":        {policy.New().WithAllowHosts("example.org"), listed},
		"bad.example.org": {listed.WithDenyHosts("bad.example.org"), listed},
	} {
		changes := policy.Diff(forDiff(t, pair[0]), forDiff(t, pair[1]))
		if !slices.ContainsFunc(changes, func(c policy.Change) bool {
			return c.Direction == policy.Wider && strings.HasSuffix(c.Message, "ask to connect to "+want)
		}) {
			t.Errorf("asking for %s is not reported as wider: %v", want, changes)
		}
	}
}

func TestWorkerKeepsItsLimitsWhenSupervised(t *testing.T) {
	limits := policy.Limits{Memory: policy.Limit[policy.Bytes]{Value: 1 << 20}}
	r := resolveAsking(t, policy.New().WithAskWithin("~").ReadWrite("~/a").StartIn("~/a"))
	worker := r.ForWorker(limits, false).Supervised()
	if worker.Limits != limits || worker.WorkingDir != "/" || !worker.Look("/h/b").Asks() {
		t.Errorf("the worker has %v in %s, and asks: %v", worker.Limits, worker.WorkingDir, worker.Look("/h/b").Asks())
	}
	if original := r.Supervised(); original.Limits == limits || original.WorkingDir != "/h/a" {
		t.Error("the original was changed")
	}
}
