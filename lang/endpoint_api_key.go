package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

// An agent's preset allows its API's host and passes its key. An endpoint with this attribute narrows that for a caller
// who has set a key, so only a run needs it. The attribute names the variable whose URL replaces the endpoint's host.
const keyURLAttribute = "if_key_is_set_for_url"

// isKeyEndpoint reports whether a block is such an endpoint. Only a preset can have one.
func (s *scope) isKeyEndpoint(block *hclsyntax.Block) bool {
	return s.src.preset && block.Type == "endpoint" && block.Body.Attributes[keyURLAttribute] != nil
}

func decodeKeyEndpoint(b *body, block *hclsyntax.Block) {
	if !b.WithholdKeys {
		return
	}
	endpoint := policy.Endpoint{Host: b.labelEntry(block)}
	for _, inner := range block.Body.Blocks {
		endpoint.Credentials = append(endpoint.Credentials, decodeCredential(b, inner))
	}
	endpoint.Credentials = slices.DeleteFunc(endpoint.Credentials, func(c policy.Credential) bool {
		return strings.TrimSpace(b.Host.Env[c.Variable.Text]) == ""
	})
	given, _ := givenIn(b.attributesOf(block, keyURLAttribute), keyURLAttribute)
	variable, _ := b.text(given)
	if url := b.Host.Env[variable]; url != "" {
		endpoint.Host.Text, _ = hostOfURL(url) // The preset's url_hosts() reports a bad one.
		endpoint.TLS = policy.Switch{Set: true, On: strings.HasPrefix(strings.ToLower(url), "https:"), At: given.at}
	}
	// No credential crosses a network in clear, so for such a gateway the agent keeps its key.
	if host, err := hostmatch.Parse(endpoint.Host.Text); err == nil && len(endpoint.Credentials) > 0 && (endpoint.UsesTLS() || host.IsLoopback()) {
		b.own.Endpoints = append(b.own.Endpoints, endpoint)
	}
}
