package lsp

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/docs"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// name is a word that can stand at some place. Completion lists them all, and hover and definition pick the one that is written.
type name struct {
	text string
	kind completionKind
	// about is Markdown.
	about string
	// declaredIn, if set, has its declaration.
	declaredIn *module
	declaredAt span
}

// namesAfter returns the names that can follow the token with an index.
func (s *server) namesAfter(doc *document, i int) []name {
	o := doc.outline()
	t := o.token(i)
	switch {
	case t.item == nil:
		return s.namesInBody(doc, t.body)
	case t.item.form != attribute && t.quoted:
		return s.labels(t.item)
	case t.item.form != attribute:
		return nil
	case t.quoted:
		return s.values(t.item)
	case t.kind == hclsyntax.TokenDot && o.token(i-2).kind != hclsyntax.TokenDot:
		return doc.module().members(doc.at(o.token(i - 1).span))
	case t.kind == hclsyntax.TokenDot:
		return nil
	}
	names := plain(variableItem, "var", "local", "path", "true", "false", "null")
	for _, term := range s.terms {
		if term.Kind == docs.Function {
			names = append(names, termName(term))
		}
	}
	// A function with two forms has a row for each.
	for i := len(names) - 1; i > 0; i-- {
		if first := slices.IndexFunc(names, func(n name) bool { return n.text == names[i].text }); first < i {
			names[first].about += "\n\n" + names[i].about
			names = slices.Delete(names, i, i+1)
		}
	}
	return names
}

// nameAt returns the name that a token spells, or the zero one.
func (s *server) nameAt(doc *document, i int) name {
	t := doc.outline().token(i)
	if t.kind != hclsyntax.TokenIdent && t.kind != hclsyntax.TokenQuotedLit {
		return name{}
	}
	if t.item != nil && t.item.name == "use" && t.item.labelAt == t.span {
		m := s.used(doc.path, t.item.label)
		if m == nil {
			return name{}
		}
		return name{about: m.describe(), declaredIn: m}
	}
	// The key of a map, or a loop's variable, may be spelled like a function.
	isCall := doc.outline().token(i+1).kind == hclsyntax.TokenOParen
	for _, n := range s.namesAfter(doc, i-1) {
		if n.text == doc.at(t.span) && (n.kind != functionItem || isCall) {
			return n
		}
	}
	return name{}
}

// termsIn returns the attributes and blocks that the manual lists for a block, or with "" for a file.
func (s *server) termsIn(in string) []docs.Term {
	return slices.DeleteFunc(slices.Clone(s.terms), func(term docs.Term) bool { return term.Kind == docs.Function || term.In != in })
}

func (s *server) termsOf(body *item) []docs.Term {
	switch {
	case body.hasPolicyBody():
		return s.termsIn("")
	case body.name == "code" && body.label != "":
		return s.termsIn(body.label)
	}
	return s.termsIn(body.name)
}

func termName(term docs.Term) name {
	heading := "`" + term.Usage + "`"
	if term.Value != "" {
		heading += ": " + term.Value
	}
	kinds := map[docs.Kind]completionKind{docs.Attribute: propertyItem, docs.Block: structItem, docs.Function: functionItem}
	return name{text: term.Name, kind: kinds[term.Kind], about: heading + "\n\n" + term.Meaning}
}

func (s *server) namesInBody(doc *document, body *item) []name {
	if body.name != "use" {
		return lists.Map(s.termsOf(body), termName)
	} else if m := s.used(doc.path, body.label); m != nil {
		return m.variables(propertyItem)
	}
	return nil
}

func (s *server) labels(it *item) []name {
	switch it.name {
	case "use":
		return lists.Map(lang.Presets(), func(p lang.Preset) name { return name{text: p.Name, kind: moduleItem, about: p.Summary} })
	case "platform":
		return plain(valueItem, string(host.Linux), string(host.Darwin))
	case "code":
		return plain(valueItem, string(policy.Elixir), string(policy.JavaScript))
	case "call":
		return syscallNames()
	}
	return nil
}

// values returns the strings that an attribute can have.
func (s *server) values(it *item) []name {
	terms := s.termsOf(it.parent)
	i := slices.IndexFunc(terms, func(term docs.Term) bool { return term.Name == it.name })
	if i < 0 {
		return nil
	}
	switch terms[i].In + "." + it.name {
	case ".accept_gaps":
		return gapNames()
	case "syscalls.allow", "syscalls.deny", "syscalls.except", "call.except", "expect.can_syscall", "expect.cannot_syscall":
		return syscallNames()
	case "syscalls.errno", "call.errno":
		return plain(valueItem, syscalls.ErrnoNames()...)
	case "arg.equals", "arg.not_equals", "arg.min", "arg.max", "arg.mask":
		return plain(valueItem, syscalls.ConstantNames()...)
	}
	// The manual spells out the choices where there are few.
	choices := regexp.MustCompile("`\"(\\w+)\"`").FindAllStringSubmatch(terms[i].Value, -1)
	return lists.Map(choices, func(match []string) name { return name{text: match[1], kind: valueItem} })
}

func plain(kind completionKind, words ...string) []name {
	return lists.Map(words, func(word string) name { return name{text: word, kind: kind} })
}

func syscallNames() []name {
	names := plain(valueItem, syscalls.Names()...)
	for i, n := range names {
		if !syscalls.IsCall(n.text) {
			names[i].about = strings.Join(syscalls.Expand(n.text), ", ")
		}
	}
	return names
}

func gapNames() (names []name) {
	add := func(enforcer gapname.Enforcer, gap enforce.Gap) {
		about := fmt.Sprintf("When: %s\n\nRisk: %s\n\nRemedy: %s", gap.When, gap.Risk, gap.Remedy)
		names = append(names, name{text: gapname.Acceptance{Enforcer: enforcer, Gap: gap.Name}.String(), kind: valueItem, about: about})
	}
	for _, gap := range enforce.Gaps() {
		if add("", gap); gap.UnderRun {
			add(gapname.Run, gap)
		}
	}
	for _, target := range targets.All() {
		for _, gap := range target.Gaps {
			add(target.Name.Enforcer(), gap)
		}
	}
	return names
}

// members returns what can follow "var.", "local." or "path.".
func (m *module) members(root string) (names []name) {
	switch root {
	case "var":
		return m.variables(variableItem)
	case "path":
		return plain(variableItem, "cwd", "home", "root")
	case "local":
		for _, locals := range m.top.blocks("locals") {
			for _, local := range locals.children {
				names = append(names, name{text: local.name, kind: variableItem, declaredIn: m, declaredAt: local.nameAt})
			}
		}
	}
	return names
}

func (m *module) variables(kind completionKind) []name {
	return lists.Map(m.top.blocks("variable"), func(variable *item) name {
		about := escape.MarkdownCode(variable.label)
		if typ := variable.attribute("type"); typ != nil {
			about += ": " + escape.MarkdownCode(m.at(typ.value))
		}
		// The default of a user's variable may be a secret.
		if fallback := variable.attribute("default"); fallback == nil {
			about += ", required"
		} else if m.preset != nil {
			about += ", by default " + escape.MarkdownCode(strings.Join(strings.Fields(m.at(fallback.value)), " "))
		}
		if description := variable.attribute("description"); description != nil {
			if text, err := strconv.Unquote(m.at(description.value)); err == nil {
				about += "\n\n" + escape.MarkdownText(text)
			}
		}
		return name{text: variable.label, kind: kind, about: about, declaredIn: m, declaredAt: variable.labelAt}
	})
}

func (m *module) describe() string {
	parts := lists.Map(m.variables(propertyItem), func(n name) string { return n.about })
	if m.preset != nil {
		parts = slices.Insert(parts, 0, m.preset.Summary)
	}
	return strings.Join(parts, "\n\n")
}
