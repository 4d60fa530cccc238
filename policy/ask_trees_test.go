package policy_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

func TestPatternsForWholeTrees(t *testing.T) {
	files, all := []enforce.ReadableTree{{Path: "/h/a"}}, []enforce.ReadableTree{{Path: "/h/a", Listable: true}}
	for match, want := range map[string][]enforce.ReadableTree{
		"~/a/.*": files, "^/h/(a)/(.*)$": files, "/h/a(/.*)?": all, "/h/a.*": all,
		"/h/a": nil, "/h/a/.+": nil, "/h/a/[^/]*": nil, "/h/a/(?-s:.*)": nil, "(?i)/h/a/.*": nil, `/h/a/.*\.go`: nil,
		"/h/./.*": nil, "/h/a//.*": nil, `/h/b/\.\./a/.*`: nil, "/h/a(/b.*)?": nil, "/h/a$/.*": nil, ".*": nil, "/.*": nil, "/elsewhere/.*": nil,
	} {
		r := resolveAsking(t, policy.New().WithAskWithin("~").WithAskPath(match, policy.Allow, policy.Deny))
		if got := enforce.ReadableTrees(r.Supervised()); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", match, got, want)
		}
	}
}

func TestAReadableTreeHoldsNothingElse(t *testing.T) {
	dirs := []string{"/h", "/h/a", "/h/a/x", "/h/ab", "/h/b"}
	found := 0
	rapid.Check(t, func(t *rapid.T) {
		some := func(most int, from ...string) []string {
			return rapid.SliceOfN(rapid.SampledFrom(from), 0, most).Draw(t, "some")
		}
		p := policy.New().WithAskWithin(some(2, "/h", "/h/a")...).ReadOnly(some(1, "/h/b")...).
			Deny(some(1, "**/x", "**/a/x", "/h/a/x", "/h/*/x", "/h/link/x", "/h/a", "/h/b/x")...)
		for _, start := range some(4, append(dirs, ".*/x")...) {
			end := rapid.SampledFrom([]string{"/.*", "(/.*)?", ".*", ""}).Draw(t, "end")
			p = p.WithAskPath(start+end, rapid.SampledFrom([]policy.Verdict{policy.Allow, policy.Allow, policy.Ask, policy.Deny}).Draw(t, "read"), policy.Ask)
		}
		r := resolveAsking(t, p)
		for _, tree := range enforce.ReadableTrees(r.Supervised()) {
			found++
			for _, rest := range []string{"", "/x", "/x/x", "/a/x", "/ab", "/b/x", "/new\nline", "/\xff"} {
				if got := r.Decide(policy.Read(tree.Path + rest)); got.Verdict != policy.Allow && (rest != "" || tree.Listable) {
					t.Fatalf("%v: reading %q is %s (%s)", tree, rest, got.Verdict, got.Reason)
				}
			}
		}
	})
	if found == 0 {
		t.Error("no policy had a readable tree")
	}
}
