package lang

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// body gathers what a file, or a platform, program or group block, says.
type body struct {
	*scope
	bodyID          policy.BodyID
	own             policy.Policy
	denial          policy.Denial
	writeExceptions []policy.Path
	// uses come before own, and blocks after it. All are branches, most without a condition.
	uses, blocks []policy.Branch
}

func (s *scope) newBody(offset int) *body {
	return &body{scope: s, bodyID: s.id + policy.BodyID("#"+strconv.Itoa(offset))}
}

// decodeBody returns a body with its blocks still nested in it, since combining a file once is enough.
func (s *scope) decodeBody(syntax *hclsyntax.Body) policy.Policy {
	if s.assumed != nil {
		syntax = s.specialized(syntax)
	}
	b := s.newBody(syntax.SrcRange.Start.Byte)
	b.reserve(syntax.Blocks)
	for _, attr := range inOrder(syntax.Attributes) {
		s.spend(s.src.at(attr.NameRange), callSteps+(attr.SrcRange.End.Byte-attr.SrcRange.Start.Byte)/bytesPerStep)
		if row, known := s.language.attribute(attr.Name); known {
			row.decode(b, attribute{s, attr.Name, attr.Expr})
		} else {
			s.unknownName("attribute", attr.Name, s.src.at(attr.NameRange))
		}
	}
	for _, block := range syntax.Blocks {
		s.spend(s.src.at(block.TypeRange), callSteps)
		if row, known := s.language.block(block.Type); !known {
			s.unknownName("block", block.Type, s.src.at(block.TypeRange))
		} else if s.hasLabels(block, row.label) {
			row.decode(b, block)
		}
	}
	return b.finish(s.src.at(syntax.SrcRange))
}

// reserve makes room for the blocks that become branches, which are too large to move as a list grows.
func (b *body) reserve(blocks hclsyntax.Blocks) {
	var uses, nested int
	for _, block := range blocks {
		switch block.Type {
		case "use":
			uses++
		case "group", "platform", "program", "syscalls", "code":
			nested++
		}
	}
	if b.blocks = slices.Grow(b.blocks, nested); uses > 0 {
		b.uses = make([]policy.Branch, 0, uses+1)
	}
}

func (b *body) finish(at diag.Range) policy.Policy {
	if len(b.denial.Paths)+len(b.denial.Except) > 0 {
		b.own.Denials = []policy.Denial{b.denial}
	}
	if len(b.writeExceptions) > 0 {
		b.own.Denials = append(b.own.Denials, policy.Denial{Paths: b.own.DenyWrite, Except: b.writeExceptions, WritesOnly: true})
		b.own.DenyWrite = nil
	}
	b.report(b.own.Validate()...)
	b.spend(at, mergeCost(&b.own))
	if b.own.Branches = b.blocks; b.uses == nil {
		return b.own
	}
	return policy.Policy{Branches: append(b.uses, policy.Branch{Body: b.own})}
}

// part pays for combining p with the rest of a file.
func (s *scope) part(at diag.Range, p policy.Policy) policy.Branch {
	s.spend(at, mergeCost(&p))
	return policy.Branch{Body: p}
}

// unknownName reports a name that is not an attribute, or not a block, of a body.
func (s *scope) unknownName(kind, name string, at diag.Range) {
	if _, isAttribute := s.language.attribute(name); isAttribute {
		s.report(diag.Errorf(at, "%s is an attribute, not a block", name).WithHint("write %s = ...", name))
	} else if row, isBlock := s.language.block(name); isBlock {
		s.report(diag.Errorf(at, "%s is a block, not an attribute", name).WithHint("write %s", header(name, row.label)))
	} else {
		s.suggest(diag.Errorf(at, "unknown %s %q", kind, name), name, s.language.names())
	}
}

// header shows how a block is written. label is empty if it takes none.
func header(name, label string) string {
	if label == "" {
		return name + " { ... }"
	}
	return fmt.Sprintf("%s %q { ... }", name, label)
}

// hasLabels reports whether a block has one label, or none if label is empty, and makes it an error if not.
func (s *scope) hasLabels(block *hclsyntax.Block, label string) bool {
	wanted, takes := 1, "one label"
	if label == "" {
		wanted, takes = 0, "no label"
	}
	if len(block.Labels) != wanted {
		s.report(diag.Errorf(s.src.at(block.DefRange()), "%s takes %s", block.Type, takes).WithHint("write %s", header(block.Type, label)))
	}
	return len(block.Labels) == wanted
}

// attributesOf returns the attributes of a block by name, and refuses all but the known ones.
func (s *scope) attributesOf(block *hclsyntax.Block, known ...string) map[string]attribute {
	attrs := map[string]attribute{}
	for _, attr := range inOrder(block.Body.Attributes) {
		if slices.Contains(known, attr.Name) {
			attrs[attr.Name] = attribute{s, attr.Name, attr.Expr}
		} else {
			s.suggest(diag.Errorf(s.src.at(attr.NameRange), "unknown attribute %q in %s", attr.Name, block.Type), attr.Name, known)
		}
	}
	return attrs
}

// givenIn returns the value of an attribute that is set, and not to null.
func givenIn(attrs map[string]attribute, name string) (value, bool) {
	attr, set := attrs[name]
	if !set {
		return value{}, false
	}
	v := attr.value()
	return v, attr.given(v)
}

// wordsIn returns the words of an attribute that may be left out.
func wordsIn(attrs map[string]attribute, name string) []diag.Name {
	if attr, set := attrs[name]; set {
		return attr.words()
	}
	return nil
}

// refuseBlocks reports the blocks inside a block, other than those of the allowed types.
func (s *scope) refuseBlocks(block *hclsyntax.Block, allowed ...string) {
	for _, inner := range block.Body.Blocks {
		if !slices.Contains(allowed, inner.Type) {
			holds := "attributes"
			if len(allowed) > 0 {
				holds += " and " + strings.Join(allowed, ", ") + " blocks"
			}
			s.report(diag.Errorf(s.src.at(inner.TypeRange), "unknown block %q in %s", inner.Type, block.Type).
				WithHint("%s can contain only %s", block.Type, holds))
		}
	}
}

// inOrder returns attributes in the order they are written.
func inOrder(attrs hclsyntax.Attributes) []*hclsyntax.Attribute {
	sorted := slices.AppendSeq(make([]*hclsyntax.Attribute, 0, len(attrs)), maps.Values(attrs))
	slices.SortFunc(sorted, func(a, b *hclsyntax.Attribute) int { return a.NameRange.Start.Byte - b.NameRange.Start.Byte })
	return sorted
}

// visit calls found with each node of type T under root.
func visit[T hclsyntax.Node](root hclsyntax.Node, found func(T)) {
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		if match, ok := node.(T); ok {
			found(match)
		}
		return nil
	})
}
