package explain

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/policy"
)

func endpointEntries(r *policy.Resolved) (entries []Entry) {
	for i, e := range r.Policy.Endpoints {
		pattern := r.Network.Endpoints.List[i].Pattern
		effect := "listed requests only"
		if !r.LimitsRequests(pattern) {
			effect = "any request not denied"
		}
		entries = append(entries, Entry{Subject: e.Host.Text, Effect: effect + lists.Either(e.UsesTLS(), "", ", without TLS"), At: e.Host.At})
		inside := slices.Concat(nameEntries(e.Allow, "allowed"), nameEntries(e.Deny, "denied"))
		for _, c := range e.Credentials {
			inside = append(inside, Entry{Subject: c.Variable.Text, Effect: "sent as " + c.HeaderName() + ": " + c.HeaderValue("%s"), At: c.Variable.At})
		}
		for _, entry := range inside {
			entry.Depth = 1
			entries = append(entries, entry)
		}
	}
	return entries
}

func credentialEntries(r *policy.Resolved) []Entry {
	return lists.Map(r.Policy.CredentialVariables(), func(variable diag.Name) Entry {
		return Entry{Subject: variable.Text, Effect: "kept outside", At: variable.At, Implied: true}
	})
}
