//go:build linux || darwin

package run

import (
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/sandbox/mask"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/policy"
)

// placeholderPrefix starts what the command has in place of a secret. It is the same in each run, since programs remember keys.
const placeholderPrefix = "cordonc-placeholder-"

// checkCredentials reports those that could not be sent. Of several for one header, one is enough.
func checkCredentials(r *policy.Resolved) (problems diag.List) {
	served := numbers(r.Network.ListenPorts)
	for i, block := range r.Policy.Endpoints {
		pattern := r.Network.Endpoints.List[i].Pattern
		all := r.Network.EndpointCovering(pattern).Credentials
		for _, credential := range block.Credentials {
			variable := credential.Variable
			standsIn := func(other policy.Credential) bool {
				return other.HeaderName() == credential.HeaderName() && proxy.Secret(r, other.Variable.Text) != ""
			}
			if pattern.IsLoopback() && slices.Contains(served, pattern.Port) {
				problems.Add(diag.Errorf(variable.At, "the command could receive the credential %s itself, since it may serve port %d to the host", variable.Text, pattern.Port).
					WithHint("give the command's server another port than the endpoint's"))
			} else if !httpguts.ValidHeaderFieldValue(proxy.Secret(r, variable.Text)) {
				problems.Add(diag.Errorf(variable.At, "%s cannot go in a header, because it contains a line break or another control character", variable.Text))
			} else if !slices.ContainsFunc(all, standsIn) {
				problems.Add(diag.Errorf(variable.At, "the credential %s is not set, or is empty", variable.Text).
					WithHint("export %s where you run cordonc; the command gets only a placeholder", variable.Text))
			}
		}
	}
	return problems
}

// withholdSecrets gives the command placeholders, also where another variable or an argument holds a copy of a secret.
func withholdSecrets(s *session) {
	variables := s.Policy.Policy.CredentialVariables()
	secret := func(variable diag.Name) string { return proxy.Secret(s.Policy, variable.Text) }
	// The longest goes first, in case it contains another.
	slices.SortStableFunc(variables, func(a, b diag.Name) int { return len(secret(b)) - len(secret(a)) })
	for _, variable := range variables {
		placeholder := placeholderPrefix + variable.Text
		replace := func(text string) string { return strings.ReplaceAll(text, secret(variable), placeholder) }
		if len(secret(variable)) >= mask.MinLength {
			s.spec.Args, s.spec.Env = lists.Map(s.spec.Args, replace), lists.Map(s.spec.Env, func(pair string) string {
				name, value, _ := strings.Cut(pair, "=")
				return name + "=" + replace(value)
			})
		}
		if secret(variable) != "" {
			s.spec.Env = append(s.spec.Env, variable.Text+"="+placeholder)
		}
	}
}
