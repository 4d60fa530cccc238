package remedy

import (
	"fmt"

	"github.com/cordonc/cordonc/internal/policy/requestmatch"
	"github.com/cordonc/cordonc/policy"
)

// Request describes the change to an endpoint that would allow a request which it refuses. It is empty if no rule could.
func Request(r *policy.Resolved, request policy.Request) string {
	endpoint := r.Network.Endpoint(request.Connection())
	path, err := requestmatch.ParsePath(request.Path)
	if endpoint == nil || err != nil || requestmatch.NeverForwarded(request.Method) {
		return ""
	}
	if rule := endpoint.Deny.Denying(request.Method, path); rule != nil {
		return fmt.Sprintf("no allow overrides a deny, so narrow or remove %q at %s", rule.Entry.Text, rule.Entry.At)
	}
	// The command chose the path, and must not get a wildcard proposed.
	rule, exact := requestmatch.ExactRule(request.Method, path)
	if !exact {
		return ""
	}
	return fmt.Sprintf("add %q to the allow of the endpoint at %s", rule, endpoint.Host.At)
}

func (a Advisor) requestHint(subject string) string {
	request, _ := policy.ParseRequest(subject)
	if a.Policy.Decide(request.Connection()).Verdict != policy.Allow {
		return a.hostHint(request.Connection().String())
	}
	return Request(a.Policy, request)
}
