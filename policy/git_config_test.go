package policy_test

import (
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func TestDiffPlacesGitConfigBetweenDenyWriteAndWriting(t *testing.T) {
	open := policy.New().ReadWrite("/srv")
	for _, file := range []string{"/srv/.git/config", "**/.git/config"} {
		books := open.WithGitConfig(file)
		var narrower *policy.Resolved
		for i, p := range []policy.Policy{books.WithDenyWrite(file), books, open} {
			r, _ := policy.Resolve(p, host.Reference(host.Linux, host.AMD64), policy.ResolveOptions{Search: policy.SearchNothing})
			if got := r.ProtectsOnlyAs(r.Look("/srv/.git/config"), policy.GitConfigFile); got != (i == 1) {
				t.Errorf("%s, policy %d: bookkeeping is %v", file, i, got)
			}
			if narrower != nil {
				if changes := policy.Diff(narrower, r); len(changes) == 0 || changes[len(changes)-1].Direction != policy.Wider {
					t.Errorf("%s, policy %d: %v", file, i, changes)
				}
			}
			narrower = r
		}
	}
}
