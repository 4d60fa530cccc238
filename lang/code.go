package lang

import (
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/elixirlist"
	"github.com/cordonc/cordonc/internal/policy/elixirrule"
	"github.com/cordonc/cordonc/policy"
)

func decodeCode(b *body, block *hclsyntax.Block) {
	at := b.src.at(block.DefRange())
	present := policy.Switch{Set: true, On: true, At: at}
	var code policy.Code
	switch name := block.Labels[0]; policy.Language(name) {
	case policy.Elixir:
		code.Elixir = b.elixir(block)
		code.Elixir.Block = present
	case policy.JavaScript:
		code.JavaScript = b.javaScript(block)
		code.JavaScript.Block = present
	default:
		b.report(diag.Errorf(b.src.at(block.LabelRanges[0]), "there is no guard for %q", name).
			WithHint("the languages are %q and %q", policy.Elixir, policy.JavaScript))
	}
	part := policy.Policy{Code: code}
	// Helpers run unchecked, so no sandbox of this policy may change them.
	if b.filesAreOnHost() {
		part.Sources = slices.Clone(code.Elixir.Helpers)
	}
	b.report(part.Validate()...)
	b.blocks = append(b.blocks, b.part(at, part))
}

func (s *scope) elixir(block *hclsyntax.Block) (code policy.ElixirCode) {
	s.refuseBlocks(block, "allow", "set")
	attrs := s.attributesOf(block, "sets", "max_taint", "helpers")
	code.Sets = wordsIn(attrs, "sets")
	if helpers, set := attrs["helpers"]; set {
		code.Helpers = helpers.paths()
	}
	if v, given := givenIn(attrs, "max_taint"); given {
		code.MaxTaint = policy.Limit[elixirrule.Taint]{Value: s.taint(v), At: v.at}
	}
	for _, inner := range block.Body.Blocks {
		switch {
		case inner.Type == "allow" && s.hasLabels(inner, "MODULE"):
			s.allowFunctions(inner, &code)
		case inner.Type == "set" && s.hasLabels(inner, "NAME"):
			s.refuseBlocks(inner)
			for _, word := range wordsIn(s.attributesOf(inner, "functions"), "functions") {
				functions := elixirrule.Functions{Call: elixirlist.ParseCall(word.Text), At: word.At}
				code.Members = append(code.Members, elixirrule.SetMember{Set: inner.Labels[0], Functions: functions})
			}
		}
	}
	return code
}

func (s *scope) taint(v value) elixirrule.Taint {
	names := []string{elixirrule.Pure.String(), elixirrule.IO.String(), elixirrule.System.String()}
	text, ok := s.text(v)
	if ok && !slices.Contains(names, text) {
		s.report(diag.Errorf(v.at, "there is no taint %q", text).Suggesting(text, names))
	}
	return elixirrule.Pure + elixirrule.Taint(slices.Index(names, text))
}

func (s *scope) allowFunctions(block *hclsyntax.Block, code *policy.ElixirCode) {
	s.refuseBlocks(block)
	attrs := s.attributesOf(block, "only", "except")
	module, at := block.Labels[0], s.src.at(block.LabelRanges[0])
	s.countEntries(at, 1)
	named := func(attr string) (functions []elixirrule.Functions) {
		for _, word := range wordsIn(attrs, attr) {
			if word.Text == "" {
				s.report(diag.Errorf(word.At, "the name of a function is empty"))
			}
			functions = append(functions, elixirrule.Functions{Call: elixirlist.LocalCall(module, word.Text), At: word.At})
		}
		return functions
	}
	// An only that comes out empty, or null, allows nothing.
	if _, narrowed := attrs["only"]; !narrowed {
		code.Allow = append(code.Allow, elixirrule.Functions{Call: elixirlist.LocalCall(module, ""), At: at})
	}
	code.Allow = append(code.Allow, named("only")...)
	code.Except = append(code.Except, named("except")...)
}

func (s *scope) javaScript(block *hclsyntax.Block) (code policy.JavaScriptCode) {
	duration, size, count := units()
	s.refuseBlocks(block, "rate")
	attrs := s.attributesOf(block, "modules", "root", "quota", "teaching")
	code.Modules = wordsIn(attrs, "modules")
	if v, given := givenIn(attrs, "root"); given {
		if root, ok := s.path(v); ok {
			code.Roots = []policy.Path{root}
		}
	}
	if v, given := givenIn(attrs, "quota"); given {
		code.Quota = policy.Limit[policy.Bytes]{Value: policy.Bytes(s.amount(v, size)), At: v.at}
	}
	if teaching, set := attrs["teaching"]; set {
		code.Teaching = teaching.toggle()
	}
	for _, inner := range block.Body.Blocks {
		if inner.Type != "rate" || !s.hasLabels(inner, "MODULE") {
			continue
		}
		s.refuseBlocks(inner)
		attrs := s.attributesOf(inner, "count", "per")
		rate := policy.Rate{Module: inner.Labels[0], At: s.src.at(inner.DefRange())}
		s.countEntries(rate.At, 1)
		if v, given := givenIn(attrs, "count"); given {
			rate.Count = policy.Count(s.amount(v, count))
		}
		if v, given := givenIn(attrs, "per"); given {
			rate.Per = time.Duration(s.amount(v, duration))
		}
		code.Rates = append(code.Rates, rate)
	}
	return code
}
