package policy_test

import (
	"path"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// FuzzPatternMatcher holds the rule automaton to doublestar, on the syntax that they share.
func FuzzPatternMatcher(f *testing.F) {
	for _, seed := range [][2]string{{"a/**/b*c*d", "a/x/y/bcd/e"}, {"*.pem", ".pem"}, {"a*a", "a"}, {"**/**/x/**", "x"}, {"é*", "e\u0301a"}} {
		f.Add(seed[0], seed[1])
	}
	h := memoryHost("/p/")
	f.Fuzz(func(t *testing.T, pattern, name string) {
		r, problems := policy.Resolve(policy.New().ReadOnly("/p").Deny("/p/"+pattern), h, policy.ResolveOptions{})
		if problems.Reaches(diag.Error) {
			return
		}
		name = path.Join("/p", path.Clean("/"+name))
		got := r.Look(name).Access == policy.NoAccess
		if strings.ContainsAny(pattern, `?[]{}\`) || strings.Contains(pattern, "..") || !utf8.ValidString(pattern+"/"+name) {
			return
		}
		want := false
		for covering := range paths.Upward(name) {
			want = want || matchesNames(strings.Split(path.Join("/p", norm.NFC.String(pattern)), "/"), strings.Split(norm.NFC.String(covering), "/"))
		}
		if got != want {
			t.Errorf("deny %q hides %q: %v, want %v", pattern, name, got, want)
		}
	})
}

// matchesNames keeps the set of positions in names that the pattern so far can reach.
func matchesNames(pattern, names []string) bool {
	reached := make([]bool, len(names)+1)
	reached[0] = true
	for _, part := range pattern {
		next := make([]bool, len(reached))
		for i := range next {
			if part == "**" {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else {
				next[i] = i > 0 && reached[i-1] && doublestar.MatchUnvalidated(part, names[i-1])
			}
		}
		reached = next
	}
	return reached[len(names)]
}
