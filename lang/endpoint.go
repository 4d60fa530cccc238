package lang

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

func decodeEndpoint(b *body, block *hclsyntax.Block) {
	if b.isKeyEndpoint(block) {
		decodeKeyEndpoint(b, block)
		return
	}
	b.refuseBlocks(block, "credential")
	attrs := b.attributesOf(block, "tls", "allow", "deny")
	endpoint := policy.Endpoint{Host: b.labelEntry(block)}
	if tls, set := attrs["tls"]; set {
		endpoint.TLS = tls.toggle()
	}
	if allow, set := attrs["allow"]; set {
		endpoint.Allow = allow.words()
		endpoint.EmptyAllow = len(endpoint.Allow) == 0 && b.given(allow.value())
	}
	endpoint.Deny = wordsIn(attrs, "deny")
	for _, inner := range block.Body.Blocks {
		if inner.Type == "credential" && b.hasLabels(inner, "VARIABLE") {
			endpoint.Credentials = append(endpoint.Credentials, decodeCredential(b, inner))
		}
	}
	b.own.Endpoints = append(b.own.Endpoints, endpoint)
}

func decodeCredential(b *body, block *hclsyntax.Block) policy.Credential {
	b.refuseBlocks(block)
	attrs := b.attributesOf(block, "header", "format")
	setting := func(name string) diag.Name {
		v, given := givenIn(attrs, name)
		if !given {
			return diag.Name{}
		}
		text, ok := b.text(v)
		if ok && text == "" {
			b.report(diag.Errorf(v.at, "%s is empty", name).WithHint("leave it out for the default"))
		}
		return diag.Name{Text: text, At: v.at}
	}
	return policy.Credential{Variable: b.labelEntry(block), Header: setting("header"), Format: setting("format")}
}

// labelEntry returns a block's label, and counts it as an entry of the policy.
func (s *scope) labelEntry(block *hclsyntax.Block) diag.Name {
	label := diag.Name{Text: block.Labels[0], At: s.src.at(block.LabelRanges[0])}
	s.countEntries(label.At, 1)
	return label
}

func printEndpoints(out *printer, p policy.Policy) {
	for _, endpoint := range p.Endpoints {
		out.block("endpoint "+out.quote(endpoint.Host.Text, endpoint.Host.At), func() {
			out.toggle("tls", endpoint.TLS)
			if out.words("allow", endpoint.Allow); endpoint.EmptyAllow && len(endpoint.Allow) == 0 {
				out.set("allow", "[]")
			}
			out.words("deny", endpoint.Deny)
			for _, credential := range endpoint.Credentials {
				out.credential(credential)
			}
		})
	}
}

func (out *printer) credential(c policy.Credential) {
	out.block("credential "+out.quote(c.Variable.Text, c.Variable.At), func() {
		if c.Header.Text != "" {
			out.set("header", out.quote(c.Header.Text, c.Header.At))
		}
		if c.Format.Text != "" {
			out.set("format", out.quote(c.Format.Text, c.Format.At))
		}
	})
}
