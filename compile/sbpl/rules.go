package sbpl

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/policy"
)

const anyDepth = "**"

// How a regex ends: at the match, or with all that lies under it.
const (
	exactly  = "$"
	andBelow = "(/|$)"
)

func (c *compiler) floatingRoots() []policy.ResolvedGrant { return outermost(c.FloatingRoots()) }

// maxRepeats bounds how often patterns are written again, which grows with the square of a policy's size.
const maxRepeats = 100_000

// checkSize refuses a policy whose profile would take gigabytes to write.
func (c *compiler) checkSize() diag.List {
	roots, repeats := len(c.floatingRoots()), 0
	for _, rule := range c.Rules {
		if !rule.Floats {
			continue
		}
		if repeats += roots; repeats > maxRepeats {
			return diag.List{diag.Errorf(rule.Entry.At, "a profile repeats each \"**/\" pattern for each of the %d grants, which passes the limit of %d filters", roots, maxRepeats).
				WithHint("grant fewer, wider directories, or start patterns with the directory that they are for")}
		}
	}
	return nil
}

// protect writes the denies among rules, each with its exceptions. Floating patterns apply under roots.
func (c *compiler) protect(rules []*policy.Rule, roots []policy.ResolvedGrant) {
	var groups []*policy.Rule // The first deny of each.
	var frozen []form
	hidden, excepted := map[int][]form{}, map[int][]form{}
	for _, rule := range rules {
		c.checkSpelling(rule)
		filters := c.covering(rule, roots)
		switch {
		case rule.Effect == policy.EffectExcept:
			excepted[rule.Group] = append(excepted[rule.Group], filters...)
		case rule.Effect == policy.EffectDenyWrite && rule.Group == 0:
			frozen = append(frozen, filters...)
		default:
			if _, seen := hidden[rule.Group]; !seen {
				groups = append(groups, rule)
			}
			hidden[rule.Group] = append(hidden[rule.Group], filters...)
		}
	}

	c.section("deny_write, and the policy's own files")
	c.deny(writing, frozen...)
	c.section("deny")
	for _, first := range groups {
		group, operations := first.Group, lists.Either(first.Effect == policy.EffectDeny, readWriting, writing)
		if len(excepted[group]) == 0 {
			c.deny(operations, hidden[group]...)
			continue
		}
		// An exception narrows its own deny. As an allow it would open what was never granted.
		for some := range slices.Chunk(hidden[group], maxFilters) {
			c.deny(operations, allOf(anyOf(some...), not(anyOf(excepted[group]...))))
		}
	}
}

// covering returns filters for the paths that a rule matches, and all under them.
func (c *compiler) covering(rule *policy.Rule, roots []policy.ResolvedGrant) (filters []form) {
	if !rule.Floats {
		return []form{c.matching(rule, rule.Anchor, rule.Pattern, andBelow)}
	}
	for _, root := range roots {
		name := root.Source
		if !isFile(&root) || len(rule.Pattern) == 0 {
			filters = append(filters, c.matching(rule, name, rule.Pattern, andBelow))
		} else if mayDecide(rule, c.Look(root.Path)) {
			filters = append(filters, allOf(c.literal(name, root.At), c.matching(rule, path.Dir(name), rule.Pattern, exactly)))
		}
	}
	return filters
}

// mayDecide reports whether a floating rule can bear on a grant of one file.
// A view names no exception to a deny_write, so any may be what keeps the file writable.
func mayDecide(rule *policy.Rule, view policy.View) bool {
	return view.Rule != nil || view.Exception != nil || rule.Effect == policy.EffectExcept && view.Access == policy.CanWrite
}

// matching returns the filter for a pattern that starts at a directory.
func (c *compiler) matching(rule *policy.Rule, dir string, pattern []string, end string) form {
	switch {
	case len(pattern) > 0:
		return c.filter("regex", regex(dir, pattern)+end, rule.Entry.At)
	case end == exactly:
		return c.literal(dir, rule.Entry.At)
	}
	return c.subpath(dir, rule.Entry.At)
}

// regex translates a pattern. It keeps to plain groups, since "(?:" compiles and
// never matches, and avoids ".", which may not match a newline.
func regex(dir string, pattern []string) string {
	text := "^" + eitherSpelling(strings.TrimSuffix(dir, "/"))
	for _, name := range pattern {
		if name == anyDepth {
			text += "(/[^/]+)*"
			continue
		}
		parts := strings.Split(name, "*")
		for i, part := range parts {
			parts[i] = eitherSpelling(part)
		}
		if name == "*" {
			text += "/[^/]+"
		} else {
			text += "/" + strings.Join(parts, "[^/]*")
		}
	}
	return text
}

// eitherSpelling matches text with each accent composed or not. Seatbelt is not known to normalise a regex.
func eitherSpelling(text string) string {
	var out strings.Builder
	// A letter goes with all of its accents, whose order differs between the two.
	for text = norm.NFC.String(text); text != ""; {
		letter := text[:norm.NFC.NextBoundaryInString(text, true)]
		text = text[len(letter):]
		if decomposed := norm.NFD.String(letter); decomposed != letter {
			out.WriteString("(" + regexp.QuoteMeta(letter) + "|" + regexp.QuoteMeta(decomposed) + ")")
		} else {
			out.WriteString(regexp.QuoteMeta(decomposed))
		}
	}
	return out.String()
}
