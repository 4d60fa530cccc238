package lint

import (
	"path"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// patternRef is what is said of a deny, deny_except or deny_write entry wherever one is mentioned.
type patternRef struct {
	Kind          string `json:"kind"`
	Path          string `json:"path"`
	Written       string `json:"written"`
	Wildcard      bool   `json:"wildcard,omitzero"`
	HasExceptions bool   `json:"has_exceptions,omitzero"`
	At            *place `json:"at"`
}

type protection struct {
	patternRef
	// GitConfig marks an entry of git_config, which is listed with deny_write.
	GitConfig bool `json:"git_config,omitzero"`
	// CoveredBy is an entry without exceptions that protects all that this one names, and at least as well.
	CoveredBy *patternRef `json:"covered_by,omitzero"`
	// LiftedBy is an exception that covers all of a deny.
	LiftedBy *patternRef `json:"lifted_by,omitzero"`
	// Overlaps is a deny of the same body that an exception may open part of.
	Overlaps *patternRef `json:"overlaps,omitzero"`
}

func describeFile(kind host.Kind) onHost {
	return onHost{Exists: kind != host.Missing && kind != host.Assumed, IsFile: kind == host.File}
}

func (g *inputBuilder) patternRef(rule *policy.Rule) *patternRef {
	return &patternRef{
		Kind: rule.Effect.String(), Path: rule.String(), Written: rule.Entry.Text, Wildcard: !rule.IsLiteral(),
		HasExceptions: rule.Effect != policy.EffectExcept && g.excepting[rule.Group], At: g.places.of(rule.Entry.At),
	}
}

// groupDir is a map key: a directory, and the group of denies that is asked about it.
type groupDir struct {
	group int
	dir   string
}

// denyIndex finds a deny that may match at or under a path, in the bodies that have exceptions.
type denyIndex struct {
	// below has the denies anchored at or under each directory, and spreading those with a wildcard that start at it.
	below, spreading map[groupDir]*policy.Rule
}

func (g *inputBuilder) indexDenies() denyIndex {
	index := denyIndex{map[groupDir]*policy.Rule{}, map[groupDir]*policy.Rule{}}
	for _, rule := range g.Rules {
		if rule.Effect == policy.EffectExcept || !g.excepting[rule.Group] {
			continue
		}
		anchor := g.anchorOf(rule)
		if !rule.IsLiteral() {
			index.spreading[groupDir{rule.Group, anchor}] = rule
		}
		for dir := range paths.Upward(anchor) {
			index.below[groupDir{rule.Group, dir}] = rule
		}
	}
	return index
}

// anchorOf returns the directory outside which a rule matches nothing.
func (g *inputBuilder) anchorOf(rule *policy.Rule) string { return path.Join("/", g.Fold(rule.Anchor)) }

func (g *inputBuilder) overlapped(exception *policy.Rule, index denyIndex) *policy.Rule {
	anchor := g.anchorOf(exception)
	for _, rule := range g.RulesAt(anchor) {
		if rule.Effect != policy.EffectExcept && rule.Group == exception.Group {
			return rule
		}
	}
	if rule := index.below[groupDir{exception.Group, anchor}]; rule != nil {
		return rule
	}
	for dir := range paths.Upward(anchor) {
		// A floating pattern matches a file only under a grant, and another policy may bring that.
		if rule := index.spreading[groupDir{exception.Group, dir}]; rule != nil && (exception.File != host.File || rule.Floats) {
			return rule
		}
	}
	return nil
}

func (g *inputBuilder) addProtections(facts *input) {
	facts.Deny, facts.DenyExcept, facts.DenyWrite = []protection{}, []protection{}, []protection{}
	lists := [...]*[]protection{policy.EffectDeny: &facts.Deny, policy.EffectExcept: &facts.DenyExcept, policy.EffectDenyWrite: &facts.DenyWrite}
	index := g.indexDenies()
	for _, rule := range g.Rules {
		if rule.Cause != policy.Written {
			continue
		}
		entry := protection{patternRef: *g.patternRef(rule), GitConfig: rule.Git == policy.GitConfigFile}
		if rule.Effect == policy.EffectExcept {
			if deny := g.overlapped(rule, index); deny != nil {
				entry.Overlaps = g.patternRef(deny)
			}
		} else if !rule.Floats {
			g.addWider(&entry, rule)
		}
		*lists[rule.Effect] = append(*lists[rule.Effect], entry)
	}
}

// addWider finds the entries that apply wherever a rule does.
func (g *inputBuilder) addWider(entry *protection, rule *policy.Rule) {
	for _, other := range g.RulesAt(rule.Anchor) {
		switch {
		case other == rule || other.Cause != policy.Written:
		case other.Effect == policy.EffectExcept:
			if other.Group == rule.Group {
				entry.LiftedBy = g.patternRef(other)
			}
		case entry.CoveredBy != nil || other.Floats || g.excepting[other.Group] || other.Git != 0 && rule.Git == 0:
		case other.Effect == policy.EffectDeny || rule.Effect == policy.EffectDenyWrite:
			// Two spellings of one path would each cover the other.
			if other.String() != rule.String() || other.Effect != rule.Effect {
				entry.CoveredBy = g.patternRef(other)
			}
		}
	}
}
