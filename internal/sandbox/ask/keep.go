package ask

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

// AsPolicy returns the entries that would make the questions needless, if added to the policy.
func AsPolicy(r *policy.Resolved, questions []Question) (entries policy.Policy) {
	home := r.Locator()(r.Host.Home)
	for _, q := range questions {
		if q.Needs == Connect {
			to, _ := policy.ParseConnect(q.Subject)
			entries = remedy.WithConnection(entries, to)
			continue
		}
		match := escape.Regexp(q.Subject)
		if home != "/" && paths.Within(q.Subject, home) {
			match = "~" + escape.Regexp(strings.TrimPrefix(q.Subject, home))
		}
		paths := &entries.Ask.Paths
		i := slices.IndexFunc(*paths, func(block policy.AskPath) bool { return block.Match == match })
		if i < 0 {
			// The new block comes last, so it has to repeat what the policy says of the other access.
			block, view := policy.AskPath{Match: match}, r.Look(q.Subject)
			block.Read, _ = r.AskVerdict(view, policy.CanRead, false)
			block.Write, _ = r.AskVerdict(view, policy.CanWrite, false)
			i, *paths = len(*paths), append(*paths, block)
		}
		if q.Needs&Read != 0 {
			(*paths)[i].Read = policy.Allow
		}
		if q.Needs&Write != 0 {
			(*paths)[i].Write = policy.Allow
		}
	}
	return entries
}
