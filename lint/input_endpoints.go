package lint

import (
	"slices"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

type endpoint struct {
	hostEntry
	Wildcard    bool             `json:"wildcard,omitzero"`
	TLS         bool             `json:"tls"`
	SetsAllow   bool             `json:"sets_allow,omitzero"`
	Allow       []name           `json:"allow"`
	Deny        []name           `json:"deny"`
	Credentials []sentCredential `json:"credential"`
	OpenedAt    *place           `json:"opened_at,omitzero"`
}

type sentCredential struct {
	name
	Header string `json:"header"`
	Format string `json:"format"`
}

func (g *inputBuilder) endpoints() []endpoint {
	endpoints := []endpoint{}
	for i, e := range g.Policy.Endpoints {
		label := g.Network.Endpoints.List[i]
		entry := endpoint{
			hostEntry: g.hostEntry(label), Wildcard: label.Below, TLS: e.UsesTLS(), SetsAllow: e.LimitsRequests(),
			Allow: lists.Map(e.Allow, g.name), Deny: lists.Map(e.Deny, g.name), Credentials: lists.Map(e.Credentials, g.credential),
			OpenedAt: g.openedAt(label.Pattern),
		}
		entry.DeniedBy = g.deniedBy(label.Pattern)
		endpoints = append(endpoints, entry)
	}
	return endpoints
}

func (g *inputBuilder) credential(c policy.Credential) sentCredential {
	format := c.HeaderValue("%s")
	if file := c.Format.At.File; file != nil {
		format = file.Mask.Apply(format)
	}
	return sentCredential{g.name(c.Variable), c.HeaderName(), format}
}

// openedAt returns the place of an entry that allows every request to a host of the endpoint, if there is one.
func (g *inputBuilder) openedAt(label hostmatch.Pattern) *place {
	if plain := g.DecideWithoutEndpoints(hostmatch.Pattern{Hosts: label.Server(), Port: label.Port}); plain.Verdict == policy.Allow && len(plain.By) > 0 {
		return g.places.of(plain.By[0])
	}
	for _, rule := range lists.Either(label.Below, g.Network.Allow.List, nil) {
		if (rule.Port == 0 || rule.Port == label.Port) && slices.Contains(slices.Collect(rule.Widening()), label.Hosts) {
			return g.places.of(rule.Entry.At)
		}
	}
	return nil
}
