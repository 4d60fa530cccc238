package policy

import (
	"cmp"
	"errors"
	"net/textproto"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/policy/requestmatch"
)

const httpsPort = 443

// Endpoint allows a host for some HTTP requests only, and adds credentials to them outside the sandbox.
// The lists of all the endpoints that cover a host add up.
type Endpoint struct {
	// Host is a name, "*." and a name, or an address, and then ":PORT".
	Host diag.Name
	// TLS must be set unless the port is 443.
	TLS Switch
	// Allow and Deny hold rules such as "GET /repos/**". If no endpoint for a host sets Allow, it takes every request.
	Allow, Deny []diag.Name
	// EmptyAllow is allow = [], which allows nothing.
	EmptyAllow  bool
	Credentials []Credential
}

// Credential is a header that is made from a variable of the caller's, whose value the command never gets.
// A run does not start unless the caller has set it, or that of another credential for the same header.
type Credential struct {
	Variable diag.Name
	// Header is "Authorization" if it has no Text, and Format "Bearer %s".
	Header, Format diag.Name
}

// HeaderName returns the header in its usual capitals.
func (c Credential) HeaderName() string {
	return textproto.CanonicalMIMEHeaderKey(cmp.Or(c.Header.Text, "Authorization"))
}

// HeaderValue returns the format with the secret in it.
func (c Credential) HeaderValue(secret string) string {
	return strings.Replace(cmp.Or(c.Format.Text, "Bearer %s"), "%s", secret, 1)
}

// String spells the credential without a value, as in "TOKEN as Authorization: Bearer %s".
func (c Credential) String() string {
	return c.Variable.Text + " as " + c.HeaderName() + ": " + c.HeaderValue("%s")
}

// NewEndpoint returns an endpoint for HOST:PORT that takes every request, for [Policy.WithEndpoints].
func NewEndpoint(host string) Endpoint { return Endpoint{Host: diag.Name{Text: host, At: callSite()}} }

// WithTLS says whether the server speaks HTTPS or plain HTTP.
func (e Endpoint) WithTLS(on bool) Endpoint {
	e.TLS = Switch{Set: true, On: on, At: callSite()}
	return e
}

// WithAllow limits the endpoint to requests that match a rule, of this call or another.
func (e Endpoint) WithAllow(rules ...string) Endpoint {
	e.Allow = appendNames(e.Allow, callSite(), rules)
	e.EmptyAllow = len(e.Allow) == 0
	return e
}

// WithDeny refuses requests, whatever is allowed.
func (e Endpoint) WithDeny(rules ...string) Endpoint {
	e.Deny = appendNames(e.Deny, callSite(), rules)
	return e
}

// WithCredential sends the caller's variable in a header. An empty header or format means the default.
func (e Endpoint) WithCredential(variable, header, format string) Endpoint {
	names := appendNames(nil, callSite(), []string{variable, header, format})
	e.Credentials = append(slices.Clip(e.Credentials), Credential{names[0], names[1], names[2]})
	return e
}

// WithEndpoints adds endpoint blocks.
func (p Policy) WithEndpoints(endpoints ...Endpoint) Policy {
	p.Endpoints = slices.Concat(p.Endpoints, endpoints)
	return p
}

// UsesTLS reports whether the server speaks HTTPS.
func (e Endpoint) UsesTLS() bool { return e.TLS.Or(true) }

// LimitsRequests reports whether allow is set.
func (e Endpoint) LimitsRequests() bool { return e.EmptyAllow || len(e.Allow) > 0 }

// distinctEndpoints joins the blocks for each host. Those that disagree on tls stay apart, for Resolve to report.
func distinctEndpoints(endpoints []Endpoint) (joined []Endpoint) {
	type key struct {
		host    string
		set, on bool
	}
	index := map[key]int{}
	for _, e := range endpoints {
		k := key{e.Host.Text, e.TLS.Set, e.TLS.On}
		if _, seen := index[k]; !seen {
			index[k], joined = len(joined), append(joined, Endpoint{Host: e.Host, TLS: e.TLS})
		}
		same := &joined[index[k]]
		same.Allow, same.Deny = append(same.Allow, e.Allow...), append(same.Deny, e.Deny...)
		same.Credentials, same.EmptyAllow = append(same.Credentials, e.Credentials...), same.EmptyAllow || e.EmptyAllow
	}
	for i := range joined {
		e := &joined[i]
		e.Allow, e.Deny, e.EmptyAllow = distinctNames(e.Allow), distinctNames(e.Deny), e.EmptyAllow && len(e.Allow) == 0
		e.Credentials = lists.DistinctBy(e.Credentials, Credential.String)
	}
	return joined
}

// CredentialVariables returns the variables that credentials keep outside the sandbox.
func (p Policy) CredentialVariables() (variables []diag.Name) {
	for _, e := range p.Endpoints {
		for _, credential := range e.Credentials {
			variables = append(variables, credential.Variable)
		}
	}
	return distinctNames(variables)
}

func (v *validator) endpoint(e Endpoint) {
	pattern, err := hostmatch.Parse(e.Host.Text)
	if err == nil && pattern.Name == "" && !pattern.Range.IsSingleIP() {
		err = errors.New("it is a range of addresses")
	} else if err == nil && pattern.Port == 0 {
		err = errors.New("it has no port")
	}
	switch {
	case err != nil:
		v.Add(diag.Errorf(e.Host.At, "%q is not the HOST:PORT of an endpoint: %v", e.Host.Text, err).
			WithHint(`write "api.example.org:443", "*.example.org:443" or "localhost:8080"`))
	case pattern.Port != httpsPort && !e.TLS.Set:
		v.Add(diag.Errorf(e.Host.At, "the endpoint %s must say whether it uses TLS, since its port is not 443", pattern).
			WithHint("add tls = true for HTTPS, or tls = false for plain HTTP"))
	case !e.UsesTLS() && len(e.Credentials) > 0 && !pattern.IsLoopback():
		v.Add(diag.Errorf(e.Credentials[0].Variable.At, "the credential would cross the network to %s unencrypted", pattern).
			WithRelated(e.TLS.At, "tls is false").WithHint("use the server's HTTPS port; only the loopback takes a credential without TLS"))
	}
	for _, entry := range slices.Concat(e.Allow, e.Deny) {
		if _, err := requestmatch.ParseRule(entry); err != nil {
			v.Add(diag.Errorf(entry.At, "%q is not a rule for requests: %v", entry.Text, err).
				WithHint(`write a method or "*", and a path: "GET /repos/**" or "* /repos/*/keys"`))
		}
	}
	for _, credential := range e.Credentials {
		v.credential(credential)
	}
}

// transportHeaders route or frame a request, or end at the next hop.
var transportHeaders = []string{
	"Connection", "Content-Length", "Expect", "Host", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// credential quotes none of the texts, since a secret may have been put in one by mistake.
func (v *validator) credential(c Credential) {
	const letters, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_", "0123456789"
	if name := c.Variable.Text; name == "" || strings.Trim(name, letters+digits) != "" {
		v.Add(diag.Errorf(c.Variable.At, "a credential's label is the name of one variable, in letters, digits and underscores").
			WithHint(`write credential "API_TOKEN", and set API_TOKEN where you run cordonc`))
	}
	if strings.Trim(c.Header.Text, letters+digits+"-.") != "" {
		v.Add(diag.Errorf(c.Header.At, "header is only the name of a header, in letters, digits and hyphens").
			WithHint(`write header = "X-Api-Key", and put the rest in format`))
	} else if slices.Contains(transportHeaders, c.HeaderName()) {
		v.Add(diag.Errorf(c.Header.At, "%s steers the connection, and cannot carry a credential", c.HeaderName()))
	}
	switch format := c.Format.Text; {
	case strings.ContainsFunc(format, func(r rune) bool { return r < ' ' || r > '~' }):
		v.Add(diag.Errorf(c.Format.At, "format is one line of printable ASCII"))
	case format != "" && strings.Count(format, "%s") != 1:
		v.Add(diag.Errorf(c.Format.At, `format needs "%%s" exactly once, where the variable's value goes`).WithHint(`write "Bearer %%s", or "%%s" for the value alone`))
	}
}
