package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// argField is one value of an arg block, tied to its field.
type argField struct {
	name  string
	value *sysrule.Value
}

func argFields(c *sysrule.ArgCondition) []argField {
	return []argField{{"mask", &c.Mask}, {"equals", &c.Equals}, {"not_equals", &c.NotEquals}, {"min", &c.Min}, {"max", &c.Max}}
}

// syscallAttributes are the attributes of a syscalls, call or arg block. One that is not set decodes to nothing.
type syscallAttributes map[string]attribute

// has reports whether an attribute is set, counting one whose value is not known.
func (attrs syscallAttributes) has(name string) bool {
	attr, set := attrs[name]
	return set && !attr.value().IsNull()
}

func (attrs syscallAttributes) names(name string) []diag.Name {
	return lists.DistinctBy(wordsIn(attrs, name), func(word diag.Name) string { return word.Text })
}

func (attrs syscallAttributes) action(name string) (sysrule.Action, diag.Range) {
	v, given := givenIn(attrs, name)
	if !given {
		return 0, v.at
	}
	word, isText := attrs[name].text(v)
	for _, action := range []sysrule.Action{sysrule.Allow, sysrule.Log, sysrule.Deny, sysrule.Kill} {
		if word == action.String() {
			return action, v.at
		}
	}
	if isText {
		attrs[name].report(diag.Errorf(v.at, `%s must be "allow", "log", "deny" or "kill"`, name))
	}
	return 0, v.at
}

// number decodes a number, or a string that spells one or names a constant.
func (attrs syscallAttributes) number(name string) sysrule.Value {
	v, given := givenIn(attrs, name)
	if !given {
		return ""
	}
	attr := attrs[name]
	if v.Type() == cty.Number {
		written := string(v.at.File.Text[v.at.Start.Byte:v.at.End.Byte])
		if len(written) > 1 && written[0] == '0' && strings.Trim(written, "01234567") == "" {
			attr.report(diag.Errorf(v.at, "HCL reads %s as a decimal number", written).WithHint("for octal, write %q", written))
		}
		v.Value = numberText(v.Value)
	}
	text, isText := attr.text(v)
	if isText && text == "" {
		attr.report(diag.Errorf(v.at, "%s is empty", name))
	}
	return sysrule.Value(text)
}

func decodeSyscalls(b *body, block *hclsyntax.Block) {
	b.refuseBlocks(block, "call")
	attrs := syscallAttributes(b.attributesOf(block, "profile", "default", "errno", "allow", "except", "deny"))
	if profile, set := block.Body.Attributes["profile"]; set {
		_, isLiteral := literalText(profile.Expr)
		b.computesProfile = b.computesProfile || !isLiteral
	}
	errno, exceptions := attrs.number("errno"), attrs.names("except")
	withErrno := func(rule sysrule.Rule) sysrule.Rule {
		if rule.Action == sysrule.Deny && rule.Errno == "" {
			rule.Errno = errno
		}
		return rule
	}

	var own sysrule.Set
	own.Default.Action, own.Default.At = attrs.action("default")
	own.Default = withErrno(own.Default)
	for _, name := range attrs.names("allow") {
		b.spend(name.At, len(exceptions))
		own.Rules = append(own.Rules, sysrule.Rule{Name: name.Text, Except: exceptions, Action: sysrule.Allow, At: name.At})
	}
	if _, allows := attrs["allow"]; !allows && len(exceptions) > 0 {
		b.report(diag.Errorf(exceptions[0].At, "except takes calls out of this block's allow, and the block has none").
			WithHint("to refuse the calls whatever else allows them, list them under deny"))
	}
	for _, name := range attrs.names("deny") {
		own.Rules = append(own.Rules, withErrno(sysrule.Rule{Name: name.Text, Action: sysrule.Deny, At: name.At}))
	}
	for _, call := range block.Body.Blocks {
		if call.Type == "call" && b.hasLabels(call, "NAME") {
			if rule, complete := b.decodeCall(call); complete {
				own.Rules = append(own.Rules, withErrno(rule))
			}
		}
	}
	denies := func(rule sysrule.Rule) bool { return rule.Action == sysrule.Deny }
	if _, listed := attrs["deny"]; errno != "" && !listed && !denies(own.Default) && !slices.ContainsFunc(own.Rules, denies) {
		b.warnings.Add(diag.Warningf(b.src.at(attrs["errno"].expr.Range()), "errno has no effect, because this block denies nothing itself"))
	}

	if v, given := givenIn(attrs, "profile"); given {
		if name, isText := b.text(v); isText {
			b.blocks = append(b.blocks, b.part(v.at, b.profile(name, v.at)))
		}
	}
	b.report(policy.Policy{Syscalls: own}.Validate()...)
	b.blocks = append(b.blocks, b.part(b.src.at(block.TypeRange), policy.Policy{Syscalls: own}))
}

func (b *body) decodeCall(block *hclsyntax.Block) (rule sysrule.Rule, complete bool) {
	b.refuseBlocks(block, "arg")
	attrs := syscallAttributes(b.attributesOf(block, "action", "errno", "except"))
	rule = sysrule.Rule{Name: block.Labels[0], Except: attrs.names("except"), Errno: attrs.number("errno"), At: b.src.at(block.LabelRanges[0])}
	b.countEntries(rule.At, 1+len(block.Body.Blocks))
	if rule.Action, _ = attrs.action("action"); !attrs.has("action") {
		b.report(diag.Errorf(b.src.at(block.DefRange()), "call needs an action").WithHint(`add action = "allow", "log", "deny" or "kill"`))
	}
	complete = rule.Action != 0
	for _, arg := range block.Body.Blocks {
		if arg.Type == "arg" && b.hasLabels(arg, "") {
			condition, known := b.decodeArg(arg)
			rule.Args, complete = append(rule.Args, condition), complete && known
		}
	}
	return rule, complete
}

func (b *body) decodeArg(block *hclsyntax.Block) (condition sysrule.ArgCondition, complete bool) {
	b.refuseBlocks(block)
	attrs := syscallAttributes(b.attributesOf(block, "index", "equals", "not_equals", "min", "max", "mask"))
	condition.At = b.src.at(block.TypeRange)
	if !attrs.has("index") {
		b.report(diag.Errorf(condition.At, "arg needs an index").WithHint("add index = 0 for the first argument"))
		return condition, false
	}
	index, complete := b.integer(attrs["index"].value())
	condition.Index = int(index)
	for _, field := range argFields(&condition) {
		*field.value = attrs.number(field.name)
		complete = complete && (*field.value != "") == attrs.has(field.name)
	}
	return condition, complete && len(attrs) == len(block.Body.Attributes)
}
