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
			// A name such as app.localhost also needs an entry for the loopback, which approving it has opened for this run.
			loopback := policy.Connect{Host: "localhost", Port: to.Port}
			if strings.HasSuffix(to.Host, ".localhost") && r.Decide(loopback).Verdict != policy.Allow {
				entries = remedy.WithConnection(entries, loopback)
			}
			continue
		}
		match := escape.Regexp(q.Subject)
		if home != "/" && paths.Within(q.Subject, home) {
			match = "~" + escape.Regexp(strings.TrimPrefix(q.Subject, home))
		}
		blocks := &entries.Ask.Paths
		i := slices.IndexFunc(*blocks, func(block policy.AskPath) bool { return block.Match == match })
		if i < 0 {
			// The new block comes last, so it has to repeat what the policy says of the other access.
			block, view := policy.AskPath{Match: match}, r.Look(q.Subject)
			block.Read, _ = r.AskVerdict(view, policy.CanRead, false)
			block.Write, _ = r.AskVerdict(view, policy.CanWrite, false)
			i, *blocks = len(*blocks), append(*blocks, block)
		}
		if q.Needs&Read != 0 {
			(*blocks)[i].Read = policy.Allow
		}
		if q.Needs&Write != 0 {
			(*blocks)[i].Write = policy.Allow
		}
	}
	return entries
}
