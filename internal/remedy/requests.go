package remedy

import (
	"fmt"
	"strings"

	"github.com/cordonc/cordonc/internal/policy/requestmatch"
	"github.com/cordonc/cordonc/policy"
)

// Requests returns the line that allows a refused request to an endpoint. There is none if a deny refuses it, or if no rule could allow it.
func Requests(r *policy.Resolved, q policy.Request) Lines {
	endpoint := r.Network.Endpoint(q.Connection())
	path, err := requestmatch.ParsePath(q.Path)
	if endpoint == nil || err != nil || strings.Contains(path.Escaped, "*") {
		return nil
	}
	rule := q.Method + " " + strings.ReplaceAll(path.Escaped, "/:", "/%3A")
	widened := policy.Policy{Endpoints: r.Policy.Endpoints, DenyHosts: r.Policy.DenyHosts}.
		WithEndpoints(policy.NewEndpoint(endpoint.Host.Text).WithTLS(endpoint.TLS).WithAllow(rule))
	trial, problems := policy.Resolve(widened, r.Host, policy.ResolveOptions{Search: policy.SearchNothing})
	if problems.Err() != nil || trial.Decide(q).Verdict != policy.Allow {
		return nil
	}
	return Lines{{Attribute: "allow", Entry: fmt.Sprintf("%q", rule), Block: fmt.Sprintf("endpoint %q", endpoint.Host.Text)}}
}
