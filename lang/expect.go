package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// expectLists returns an expectation without a subject for each attribute of an expect block.
func expectLists(label string) (lists []policy.Expectation, names []string) {
	for _, action := range policy.Actions() {
		for _, can := range []bool{true, false} {
			list := policy.Expectation{Label: label, Can: can, Question: policy.Question{Action: action}}
			lists, names = append(lists, list), append(names, list.Attribute())
		}
	}
	return lists, names
}

func decodeExpect(b *body, block *hclsyntax.Block) {
	b.refuseBlocks(block)
	lists, names := expectLists(block.Labels[0])
	if len(block.Body.Attributes) == 0 {
		b.report(diag.Errorf(b.src.at(block.DefRange()), "the block expects nothing").WithHint(`add a list such as cannot_read = ["~/.ssh"]`))
	}
	attrs := b.attributesOf(block, names...)
	for _, expectation := range lists {
		attr, set := attrs[expectation.Attribute()]
		if !set {
			continue
		}
		for _, subject := range attr.paths() {
			b.spend(subject.At, len(expectation.Label)/bytesPerStep/4)
			expectation.Subject = subject
			b.own.Expect = append(b.own.Expect, expectation)
		}
	}
}

func printExpect(out *printer, p policy.Policy) {
	for rest := p.Expect; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(e policy.Expectation) bool { return e.Label != rest[0].Label })
		if end < 0 {
			end = len(rest)
		}
		items := map[string][]string{}
		for _, e := range rest[:end] {
			item := out.quote(e.Subject.Text, e.Subject.At)
			if e.IsPath() {
				item = out.path(e.Subject)
			}
			items[e.Attribute()] = append(items[e.Attribute()], item)
		}
		_, names := expectLists("")
		out.block("expect "+out.quote(rest[0].Label, rest[0].Subject.At), func() {
			for _, name := range names {
				out.list(name, items[name])
			}
		})
		rest = rest[end:]
	}
}
