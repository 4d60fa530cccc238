package facts

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// eachEndpointEntry returns an endpoint for each block's label, and one for each of its rules and credentials.
func eachEndpointEntry(p *policy.Policy) (split []policy.Endpoint) {
	for _, e := range p.Endpoints {
		split = append(split, policy.Endpoint{Host: e.Host, TLS: e.TLS, EmptyAllow: e.EmptyAllow})
		for _, rule := range e.Allow {
			split = append(split, policy.Endpoint{Host: e.Host, TLS: e.TLS, Allow: []diag.Name{rule}})
		}
		for _, rule := range e.Deny {
			split = append(split, policy.Endpoint{Host: e.Host, TLS: e.TLS, Deny: []diag.Name{rule}})
		}
		for _, c := range e.Credentials {
			c.Header.Text, c.Format.Text = c.HeaderName(), c.HeaderValue("%s")
			split = append(split, policy.Endpoint{Host: e.Host, TLS: e.TLS, Credentials: []policy.Credential{c}})
		}
	}
	return split
}

func endpoint(w *words, e *policy.Endpoint) {
	w.name(&e.Host)
	if w.has("tls", e.TLS.Set) {
		oneOf(w, &e.TLS.On, true, false)
		e.TLS.Set, e.TLS.At = true, w.at
	}
	w.flag("empty_allow", &e.EmptyAllow)
	repeated(w, "allow", &e.Allow, (*words).name)
	repeated(w, "deny", &e.Deny, (*words).name)
	repeated(w, "credential", &e.Credentials, func(w *words, c *policy.Credential) {
		w.name(&c.Variable)
		w.name(&c.Header)
		w.name(&c.Format)
	})
}
