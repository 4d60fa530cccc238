package policy

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/requestmatch"
)

// requestFilter returns what a policy makes of the requests on one connection.
func (r *Resolved) requestFilter(to Connect) requestmatch.Filter {
	e := r.Network.Endpoint(to)
	if allowed := r.Decide(to).Verdict == Allow; !allowed || e == nil {
		return requestmatch.Filter{AllowsAll: allowed}
	}
	pattern, _ := to.Pattern()
	return requestmatch.Filter{Allow: e.Allow, Deny: e.Deny, AllowsAll: !r.LimitsRequests(pattern)}
}

// compareEndpoint reports what is gained on a connection that is an endpoint in either policy, and that the new one
// does not refuse. It reports whether there are new requests, which say more than that the connection is new.
func (n networkComparison) compareEndpoint(to Connect, was, is Decision) (found bool) {
	before, after := n.from.Network.Endpoint(to), n.to.Network.Endpoint(to)
	if after == nil && was.Verdict != Allow {
		return false
	}
	tls := after == nil && before.TLS || after != nil && after.TLS
	filter := n.to.requestFilter(to)
	for _, example := range requestmatch.Gained(n.from.requestFilter(to), filter, n.steps) {
		found = true
		n.reportRequest(Request{example.Method, to.Host, to.Port, example.Path}, tls)
	}
	switch {
	case after == nil:
		if cause := causeOf(was, is); !found && n.isNew(cause) {
			n.asking = is.Verdict == Ask
			n.gain(before.Host.At, cause.toAt, "use any protocol with %s, which no endpoint checks", to)
			n.asking = false
		}
		return found
	case before != nil && before.TLS && !after.TLS && n.isNew(networkCause{fromAt: before.Host.At, toAt: after.Host.At, allowance: "tls"}):
		n.gain(before.Host.At, after.Host.At, "reach %s without TLS", to)
	}
	for _, credential := range after.Credentials {
		same := func(c Credential) bool { return c.String() == credential.String() }
		// A command that held the secret could send it itself.
		if before != nil && slices.ContainsFunc(before.Credentials, same) || n.passedBefore(credential.Variable.Text) {
			continue
		}
		examples := requestmatch.Gained(requestmatch.Filter{}, filter, n.steps)
		if len(examples) > 0 && n.isNew(networkCause{toAt: credential.Variable.At, allowance: after.Host.Text + credential.String()}) {
			request := Request{examples[0].Method, to.Host, to.Port, examples[0].Path}
			n.gain(diag.Range{}, credential.Variable.At, "have %s sent in the %s header of %s", credential.Variable.Text, credential.HeaderName(), request.spell(tls))
		}
	}
	return found
}

func (n networkComparison) reportRequest(request Request, tls bool) {
	was, is := n.from.Decide(request), n.to.Decide(request)
	cause := causeOf(was, is)
	if !n.isNew(cause) {
		return
	}
	carrying := ""
	if e := n.to.Network.Endpoint(request.Connection()); e != nil && len(e.Credentials) > 0 {
		carrying = " with " + e.variables()
	}
	if is.Verdict > was.Verdict {
		n.gain(cause.fromAt, cause.toAt, "request %s%s", request.spell(tls), carrying).Witness = Question{Requesting, Path{Text: request.spell(tls)}}
	} else if !n.reversed {
		n.gain(cause.fromAt, cause.toAt, "perhaps make requests like %s%s", request.spell(tls), carrying).Undecided = true
	}
}
