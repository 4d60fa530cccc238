package lang

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// Input is something that a launch chooses, spelled as a message names it: "$CI", "var.stage" or "path.cwd".
type Input string

const (
	cwdInput  Input = "path.cwd"
	homeInput Input = "path.home"
)

// Case is a set of values of an input. The zero value says that it is not set.
type Case struct {
	// Set says that it is Value or, with Other, anything but the values in Except.
	Set, Other bool
	Value      string
	Except     []string
}

// Assumptions describe a set of launches.
type Assumptions struct {
	// Cases narrows some inputs. The others may be anything.
	Cases map[Input]Case
	// FixedVars leaves variables as [Options.Vars] and their defaults set them, as the check against a ceiling does.
	FixedVars bool
}

// UnknownDir holds a stand-in for each path that only a launch decides. Equal expressions have the same one.
const UnknownDir = "/unknown-until-launch"

// Residue is what a load under assumptions could not put into the policy as it is.
type Residue struct {
	// Entries are those that still depend on the launch.
	Entries []OpenEntry
	// Paths has the expression that each name in [UnknownDir] stands for.
	Paths map[string]string
	// Fails is true if the policy is invalid in all these launches. The entries at fault are left out.
	Fails bool
	// compared has, for each input that was read, the literals that it is compared with.
	compared map[Input]map[string]bool
	// takesText is false for an input that can only be true or false.
	takesText map[Input]bool
}

// OpenEntry is an entry of a policy, or a whole block, in canonical form.
type OpenEntry struct {
	// Name is the attribute's, such as "allow_hosts" or "limits.memory", or the block's.
	Name, Text string
	When       policy.Condition
	At         diag.Range
	Preset     bool
	// Constant marks a block that does not depend on the launch, though another of its type may.
	Constant bool
	// FromHost is true if the value may hold something of the caller's, and Variable names that if it is all it holds.
	FromHost bool
	Variable string
}

// IsPublic reports whether the entry holds only a variable that says who or where the caller is.
func (e OpenEntry) IsPublic() bool { return slices.Contains(publicVariables, e.Variable) }

// Cases divides the values of each input that any of the policies read into cases that they cannot tell apart by comparing.
func Cases(residues ...*Residue) map[Input][]Case {
	all := map[Input][]Case{}
	literals, takesText := map[Input][]string{}, map[Input]bool{}
	for _, r := range residues {
		for input, compared := range r.compared {
			literals[input] = slices.AppendSeq(literals[input], maps.Keys(compared))
			takesText[input] = takesText[input] || r.takesText[input]
		}
	}
	for input, values := range literals {
		slices.Sort(values)
		if values = slices.Compact(values); input != cwdInput {
			all[input] = []Case{{}}
		}
		for _, v := range values {
			all[input] = append(all[input], Case{Set: true, Value: v})
		}
		if takesText[input] {
			all[input] = append(all[input], Case{Set: true, Other: true, Except: values})
		}
	}
	return all
}

// assumed is the state of a loader that evaluates partially.
type assumed struct {
	Assumptions
	*Residue
	// lines is nil unless the loader only lists dependences.
	lines map[string]bool
	// launch is the condition of all the blocks around what is being read, in any file.
	launch policy.Condition
}

// Assuming returns a loader that loads the same files, as they were read, for a set of launches. It reads
// nothing of this one. Its policies serve only to be compared, together with the residue that it fills.
func (l *Loader) Assuming(assumptions Assumptions) (*Loader, *Residue) {
	options := l.Options
	options.AllowUnknownVars, options.AllowUnsetVars, options.TraceUses = true, true, false
	other := l.again(options)
	other.assumed = &assumed{Assumptions: assumptions, Residue: &Residue{
		Paths: map[string]string{}, compared: map[Input]map[string]bool{}, takesText: map[Input]bool{},
	}}
	return other, other.assumed.Residue
}

// Dependences lists, sorted, the entries of what has been loaded that depend on how it is launched, in every
// branch. The lines do not change with comments, layout, order or the names of locals, and hold nothing
// of this machine. A preset is one line. The error says that the policy is too complex to list.
func (l *Loader) Dependences() ([]string, error) {
	other, _ := l.Assuming(Assumptions{})
	other.assumed.lines = map[string]bool{}
	for _, again := range l.repeats {
		if _, err := again(other); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(other.assumed.lines)), nil
}

// ComputesProfile reports whether another launch may read a seccomp profile that this one has not.
func (l *Loader) ComputesProfile() bool { return l.computesProfile }

// read records that an input is read, and returns what is assumed of it.
func (a *assumed) read(input Input, takesText bool) (c Case, narrowed bool) {
	if a.compared[input] == nil {
		a.compared[input] = map[string]bool{}
	}
	a.takesText[input] = a.takesText[input] || takesText
	c, narrowed = a.Cases[input]
	return c, narrowed
}

func inputOf(input Input, text string, args ...*term) *term {
	t := compound(inputTerm, text, args...)
	t.input, t.traits, t.isText = input, t.traits&^fails|varies, true
	return t
}

func (s *scope) pathTerm(name string) *term {
	input := Input(rootPath + "." + name)
	t := inputOf(input, string(input))
	switch {
	case input == cwdInput:
		c, narrowed := s.assumed.read(input, true)
		if t.isSet = narrowed; narrowed && !c.Other {
			return constant(cty.StringVal(c.Value))
		}
	case input == homeInput:
	case name == "root" && s.assumed.lines != nil:
		t.traits = 0
	default:
		return constant(s.wellKnownPath(name, diag.Range{}))
	}
	return t
}

// envTerm is env() with a literal name.
func (s *scope) envTerm(args []*term) *term {
	name, _ := args[0].literal()
	if name == "HOME" {
		return s.pathTerm("home")
	}
	input := Input("$" + name)
	t := inputOf(input, called("env", args...).text, args[1:]...)
	t.traits, t.isText = t.traits|readsHost, args[len(args)-1].isText
	if s.src.preset {
		t.kind = otherTerm // Presets only pass a variable on, so it has no cases worth trying.
		return t
	}
	switch c, narrowed := s.assumed.read(input, true); {
	case !narrowed:
		return t
	case c.Other:
		t = inputOf(input, called("env", args[0]).text)
		t.traits, t.isSet = t.traits|readsHost, true
		return t
	case c.Set:
		return constant(cty.StringVal(c.Value))
	case len(args) == 2:
		return args[1]
	}
	return constant(cty.DynamicVal)
}

// launchCall is a call that only a launch can work out.
func (s *scope) launchCall(name string, args []*term) *term {
	t := called(name, args...)
	if name == "git_repositories" && !s.src.preset {
		t.text += s.startingDir()
	}
	if t.traits, t.isText = t.traits|varies, t.isCall("cache_dir", "state_dir"); !t.isText {
		t.traits |= readsHost
	}
	return t
}

// variableTerm is [scope.variable] for terms.
func (s *scope) variableTerm(b *binding) *term {
	attrs := s.attributesOf(b.variable, "default", "description", "type")
	wanted, fallback := s.typeOf(attrs["type"]), constant(cty.DynamicVal)
	written, hasDefault := b.variable.Body.Attributes["default"]
	if given, set := s.call.arguments[b.name]; set && (!hasDefault || given.term.neverNull()) {
		return s.converted(given.term, wanted, b.at)
	} else if hasDefault {
		fallback = s.converted(s.termOf(written.Expr), wanted, b.at)
		if set && !given.term.isConstant() {
			return conditional(called("is_null", given.term), fallback, s.converted(given.term, wanted, b.at))
		}
	}
	if !s.call.commandLine {
		return fallback
	} else if slices.ContainsFunc(s.Vars, func(v Var) bool { return v.Name == b.name }) {
		return constant(s.variable(b))
	} else if s.assumed.FixedVars && !hasDefault {
		return &term{text: "unset", traits: unjudged}
	} else if s.assumed.FixedVars {
		return fallback
	}

	input, flagType := Input(rootVar+"."+b.name), s.flagType(wanted, attrs["default"])
	isText := flagType == cty.String || flagType == cty.DynamicPseudoType
	c, narrowed := s.assumed.read(input, flagType != cty.Bool)
	if flagType == cty.Bool {
		s.assumed.compared[input]["true"], s.assumed.compared[input]["false"] = true, true
	}
	t := inputOf(input, string(input))
	if !isText {
		t.text = s.converted(t, flagType, b.at).text
	}
	switch {
	case !narrowed && hasDefault:
		t = inputOf(input, "("+t.text+" or "+fallback.String()+")", fallback)
		isText = isText && fallback.isText
	case narrowed && !c.Set:
		return fallback
	case narrowed && !c.Other:
		return constant(s.fromFlag(b, Var{Name: b.name, Value: c.Value}, wanted, attrs["default"]))
	}
	t.isText, t.isSet = isText, narrowed
	return t
}

// equal compares two terms, if the assumptions decide that. Otherwise it records the literal that would.
func (s *scope) equal(t, other *term, at hcl.Range) (same, decided bool) {
	s.spend(s.src.at(at), 1)
	text, isLiteral := other.literal()
	switch {
	case t.isConstant() && other.isConstant():
		return t.value.Equals(other.value).True(), true
	case other.isConstant() && (other.value.IsNull() && t.neverNull() || t.isText && !isLiteral):
		return false, true
	case !isLiteral:
	case t.kind == conditionalTerm:
		s.equal(t.args[1], other, at)
		s.equal(t.args[2], other, at)
	case t.kind == inputTerm && s.assumed.compared[t.input] != nil:
		for _, fallback := range t.args {
			s.equal(fallback, other, at)
		}
		// An empty variable of the caller's counts as unset.
		if text == "" && t.input[0] == '$' {
			return false, t.isSet
		}
		s.assumed.compared[t.input][text] = true
		return false, t.isSet && t.isText && slices.Contains(s.assumed.Cases[t.input].Except, text)
	}
	return false, false
}
