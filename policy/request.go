package policy

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/requestmatch"
)

// Request asks whether the command can make an HTTP request. To a host that is no endpoint, that is whether it can [Connect].
type Request struct {
	Method, Host string
	Port         uint16
	// Path is as on the wire, with its percent-encoding. A query after it is not judged.
	Path string
}

// Connection returns the connection that carries the request.
func (q Request) Connection() Connect { return Connect{q.Host, q.Port} }

var schemePorts = map[string]string{"http": "80", "https": "443"}

// ParseRequest reads a method and a URL, such as "GET https://example.org/a". The scheme only gives the default port.
func ParseRequest(text string) (Request, error) {
	words := strings.Fields(text)
	if len(words) != 2 {
		return Request{}, errors.New("a request is a method and a URL")
	} else if err := requestmatch.CheckMethod(words[0]); err != nil {
		return Request{}, err
	}
	// The path is cut off first, because it must reach Decide as it was written.
	address, _, _ := strings.Cut(words[1], "#")
	scheme, rest, _ := strings.Cut(address, "://")
	pathStart := strings.IndexAny(rest+"/", "/?")
	origin, err := url.Parse(scheme + "://" + rest[:pathStart])
	if err != nil || schemePorts[origin.Scheme] == "" || origin.User != nil {
		return Request{}, errors.New("a request's URL is http:// or https://, a host, and then any port and path")
	}
	to, err := ParseConnect(net.JoinHostPort(origin.Hostname(), cmp.Or(origin.Port(), schemePorts[origin.Scheme])))
	if err != nil {
		return Request{}, err
	}
	return Request{words[0], to.Host, to.Port, "/" + strings.TrimPrefix(rest[pathStart:], "/")}, nil
}

// spell writes the request as [ParseRequest] reads it.
func (q Request) spell(tls bool) string {
	scheme := lists.Either(tls, "https", "http")
	return fmt.Sprintf("%s %s://%s%s", q.Method, scheme, strings.TrimSuffix(q.Connection().String(), ":"+schemePorts[scheme]), q.Path)
}

func (q Request) decide(r *Resolved) Decision {
	connection, e := q.Connection().decide(r), r.Network.Endpoint(q.Connection())
	if connection.Verdict != Allow || e == nil {
		return connection
	}
	if err := requestmatch.CheckMethod(q.Method); err != nil {
		return citing(Deny, "the method is malformed: "+err.Error(), e.Host.At)
	} else if requestmatch.NeverForwarded(q.Method) {
		return citing(Deny, "no endpoint takes "+q.Method, e.Host.At)
	}
	path, err := requestmatch.ParsePath(q.Path)
	if err != nil {
		return citing(Deny, "an endpoint cannot check the path: "+err.Error(), e.Host.At)
	}
	if rule := e.Deny.Denying(q.Method, path); rule != nil {
		return citing(Deny, fmt.Sprintf("the endpoint's deny has %q", rule.Entry.Text), rule.Entry.At)
	}
	if rule := e.Allow.Allowing(q.Method, path); rule != nil {
		return citing(Allow, fmt.Sprintf("the endpoint's allow has %q", rule.Entry.Text), rule.Entry.At)
	}
	if e.limitedBy.Text == "" {
		return citing(Allow, "the endpoint "+e.Host.Text+" has no allow list", e.Host.At)
	}
	to, _ := q.Connection().Pattern()
	if plain := r.DecideWithoutEndpoints(to); plain.Verdict == Allow {
		return plain
	}
	return citing(Deny, "no rule in the allow of the endpoint "+e.limitedBy.Text+" matches it", e.limitedBy.At)
}

// answerForRequest also names the credentials that would go with the request.
func (r *Resolved) answerForRequest(q Request) Judgement {
	decision := r.Decide(q)
	if e := r.Network.Endpoint(q.Connection()); e != nil && decision.Verdict == Allow && len(e.Credentials) > 0 {
		decision.Reason += ", and it carries " + e.variables()
	}
	return Judgement{Decision: decision}
}

func (e *ResolvedEndpoint) variables() string {
	return strings.Join(lists.Distinct(lists.Map(e.Credentials, func(c Credential) string { return c.Variable.Text })), " and ")
}
