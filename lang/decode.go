package lang

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func (b *body) grant(grant policy.Grant) {
	grant.Origin, grant.Body = b.origin, b.bodyID
	b.own.Grants = append(b.own.Grants, grant)
}

func decodeWorkingDir(b *body, attr attribute) {
	if v := attr.value().usedAs(asPath); b.given(v) {
		b.own.WorkingDir, _ = b.path(v)
	}
}

func decodeEnv(b *body, attr attribute) {
	b.src.concealValues(attr.expr)
	firstAt := map[string]diag.Range{}
	for _, entry := range attr.pairs() {
		name, named := b.text(entry.key)
		text, valued := b.text(b.coerced(entry.value, cty.String))
		if first, repeated := firstAt[name]; named && repeated {
			b.report(diag.Errorf(entry.key.at, "env sets %s twice", name).WithRelated(first, "first set here"))
		} else if named && valued {
			firstAt[name] = entry.key.at
			b.own.Env = append(b.own.Env, policy.EnvVar{Name: name, Value: text, At: entry.key.at})
		}
	}
}

// concealValues keeps the text of a map's values out of the excerpts of messages about their lines.
func (s *source) concealValues(expr hcl.Expression) {
	native, ok := expr.(hclsyntax.Expression)
	if !ok {
		items, _ := hcl.ExprMap(expr)
		for _, item := range items {
			if at := item.Value.Range(); s.Text[at.Start.Byte] == '"' {
				s.Conceal(at.Start.Byte+1, at.End.Byte-1)
			}
		}
		return
	}
	visit(native, func(object *hclsyntax.ObjectConsExpr) {
		for _, item := range object.Items {
			if template, ok := item.ValueExpr.(*hclsyntax.TemplateExpr); ok {
				for _, part := range template.Parts {
					if text, ok := part.(*hclsyntax.LiteralValueExpr); ok {
						s.Conceal(text.SrcRange.Start.Byte, text.SrcRange.End.Byte)
					}
				}
			}
		}
	})
}

func decodeAcceptGaps(b *body, attr attribute) {
	if gaps := attr.words(); b.call.commandLine {
		b.own.AcceptGaps = gaps
	} else if len(gaps) > 0 {
		b.warnings.Add(diag.Warningf(b.src.at(attr.expr.Range()), "accept_gaps has no effect in a module").
			WithRelated(b.call.at, "used as a module here").WithHint("accept the gap in the policy that the command line names"))
	}
}

func decodeMount(b *body, block *hclsyntax.Block) {
	b.refuseBlocks(block)
	attrs := b.attributesOf(block, "from", "writable")
	label := value{Value: cty.StringVal(block.Labels[0]), name: "the label of mount", at: b.src.at(block.LabelRanges[0])}
	b.countEntries(label.at, 1)
	kind := policy.ReadOnly
	if writable, set := attrs["writable"]; set && writable.toggle().On {
		kind = policy.ReadWrite
	}
	source, set := attrs["from"]
	if !set {
		b.report(diag.Errorf(b.src.at(block.DefRange()), "mount needs the host path to show").WithHint(`add from = "PATH"`))
		return
	}
	path, hasPath := b.path(label)
	if from, hasFrom := b.path(source.value()); hasPath && hasFrom {
		b.grant(policy.Grant{Kind: kind, Path: path, From: from})
	}
}

func decodeGroup(b *body, block *hclsyntax.Block) {
	b.blocks = append(b.blocks, policy.Branch{Body: b.decodeBody(block.Body)})
}

func decodePlatform(b *body, block *hclsyntax.Block) {
	platform := host.OS(block.Labels[0])
	if platform != host.Linux && platform != host.Darwin {
		b.report(diag.Errorf(b.src.at(block.LabelRanges[0]), "unknown platform %q", platform).
			WithHint(`the platforms are "linux" and "darwin", which is macOS`))
	}
	b.branch(policy.Condition{Platform: platform}, block)
}

func decodeProgram(b *body, block *hclsyntax.Block) {
	name := block.Labels[0]
	if name == "" || strings.ContainsAny(name, "/*\x00") {
		b.report(diag.Errorf(b.src.at(block.LabelRanges[0]), "%q is not the base name of a program", name).
			WithHint(`write the name alone, with no directory or wildcard: program "git"`))
	}
	b.branch(policy.Condition{Program: name}, block)
}

func (b *body) branch(when policy.Condition, block *hclsyntax.Block) {
	at := b.src.at(block.DefRange())
	if !b.src.preset {
		b.conditions = append(b.conditions, when)
	}
	if b.assumed != nil {
		defer b.assumed.narrow(when)()
	}
	b.spend(at, bodySteps)
	b.within = append(b.within, when)
	inner := b.decodeBody(block.Body)
	// Conditions inside it can turn out to be the same under its own, and their entries then go from the general to the specific.
	if hasConditions(&inner) {
		inner = policy.When(when, at, policy.Combine(b.part(at, inner).Body))
		b.blocks = append(b.blocks, b.part(at, inner))
	} else {
		b.blocks = append(b.blocks, policy.Branch{When: when, At: at, Body: inner})
	}
	b.within = b.within[:len(b.within)-1]
}

func hasConditions(p *policy.Policy) bool {
	for i := range p.Branches {
		if branch := &p.Branches[i]; branch.When != (policy.Condition{}) || hasConditions(&branch.Body) {
			return true
		}
	}
	return false
}
