package sbpl

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// moving is what a rename does at its two ends. Seatbelt does not tell it from deleting and creating.
const moving = "file-write-unlink file-write-create"

// Codes of the warnings that a profile is stricter than its policy.
const (
	pinnedDirectory = "pinned-directory"
	widenedPattern  = "widened-pattern"
)

// preventRenames keeps a renamed directory from carrying files into or out of a
// rule's reach. It returns the patterns that have to apply in scratch space too.
func (c *compiler) preventRenames() (everywhere []*policy.Rule) {
	var writable []policy.ResolvedGrant
	for _, grant := range c.Grants {
		if grant.ChangesHost() && !isFile(&grant) {
			writable = append(writable, grant)
		}
	}
	writable = outermost(writable)
	open := c.openPatterns()
	c.section("These cannot be moved or replaced, which would take files out from under their rules.")
	c.deny(moving, c.literals(c.pins(open))...)
	c.pinPatterns(open, c.floatingRoots())

	var floating []*policy.Rule
	for _, rule := range open {
		depth := slices.Index(rule.Pattern, anyDepth)
		outside := func(grant policy.ResolvedGrant) bool { return !rule.Floats && !paths.Within(grant.Source, rule.Anchor) }
		switch {
		case rule.Effect == policy.EffectExcept:
		case depth < 0:
			continue
		case slices.Contains(rule.Pattern[1:], anyDepth) || slices.ContainsFunc(writable, outside):
			gap := enforce.DeniedPathCreation.At(rule.Entry.At, "%q cannot be enforced in every writable directory", rule.Entry.Text)
			gap.Detail = "the command can make a matching name in a directory elsewhere, and then move that directory in"
			c.diags.Add(gap)
			continue
		}
		if rule.Floats {
			floating = append(floating, rule)
		}
		if rule.Floats || rule.Effect != policy.EffectExcept {
			anywhere := *rule
			anywhere.Floats, anywhere.Anchor = true, ""
			everywhere = append(everywhere, &anywhere)
		}
	}

	roots := c.floatingRoots()
	writable = slices.DeleteFunc(writable, func(grant policy.ResolvedGrant) bool {
		return slices.ContainsFunc(roots, func(root policy.ResolvedGrant) bool { return paths.Within(grant.Source, root.Source) })
	})
	c.extend(floating, writable)
	return everywhere
}

// extend applies floating patterns in writable directories that the policy leaves
// out of their reach. A directory could be moved there and back otherwise.
func (c *compiler) extend(rules []*policy.Rule, dirs []policy.ResolvedGrant) {
	c.protect(rules, dirs)
	c.pinPatterns(rules, dirs)
	for _, rule := range rules {
		if rule.Effect != policy.EffectExcept && len(dirs) > 0 {
			c.stricter(widenedPattern, rule.Entry.At, rule.Entry.Text+" also applies in the directories that presets make writable")
		}
	}
}

// openPatterns returns the patterns that the command could make new matches of,
// and the exceptions to those that match at any depth.
func (c *compiler) openPatterns() (open []*policy.Rule) {
	creatable, deep := map[policy.Path]bool{}, map[int]bool{}
	for _, rule := range c.Creatable() {
		creatable[rule.Entry] = true
	}
	for _, rule := range c.Rules {
		if rule.Effect != policy.EffectExcept && len(rule.Pattern) > 0 && creatable[rule.Entry] {
			open = append(open, rule)
			deep[rule.Group] = deep[rule.Group] || slices.Contains(rule.Pattern, anyDepth)
		}
	}
	for _, rule := range c.Rules {
		if rule.Effect == policy.EffectExcept && deep[rule.Group] {
			open = append(open, rule)
		}
	}
	return open
}

// pins returns the roots of the writable trees, and the writable directories above anything that is protected.
func (c *compiler) pins(open []*policy.Rule) places {
	pins := places{}
	for _, grant := range c.Grants {
		if access(&grant) != access(c.Above(grant.Path)) || grant.Renames() || c.Look(grant.Path).Rule != nil {
			pins.add(cmp.Or(grant.Source, grant.Path), grant.At).addAbove(grant.Path, grant.At)
		}
	}
	for _, rule := range c.Rules {
		if rule.Floats || rule.Effect == policy.EffectExcept && !slices.Contains(open, rule) {
			continue
		}
		if pins.addAbove(rule.Anchor, rule.Entry.At); !rule.IsLiteral() {
			pins.add(rule.Anchor, rule.Entry.At)
		}
	}
	for _, match := range c.Matches {
		for _, name := range c.Names(match.Path) {
			if rule := c.Look(name).Rule; rule != nil {
				pins.addAbove(match.Path, rule.Entry.At)
			}
		}
	}

	maps.DeleteFunc(pins, func(name string, _ diag.Range) bool { return !c.writable(name) })
	for name, at := range pins {
		_, inside := pins[path.Dir(name)]
		if inside && c.missing(name) && !c.missing(path.Dir(name)) {
			c.stricter(pinnedDirectory, at, name+" cannot be created")
		}
	}
	return pins
}

func (c *compiler) writable(hostPath string) bool {
	return slices.ContainsFunc(append(c.Names(hostPath), hostPath), func(name string) bool {
		return c.Look(name).Access == policy.CanWrite
	})
}

func (c *compiler) missing(path string) bool {
	kind, _ := c.Host.Files.Kind(path)
	return kind == host.Missing
}

// pinPatterns forbids renaming the directories that match the start of a pattern, such as any .git for **/.git/hooks.
// Under an exception, which is a place out of its deny's reach, it pins every directory.
func (c *compiler) pinPatterns(rules []*policy.Rule, roots []policy.ResolvedGrant) {
	var starts, excepted []form
	for _, rule := range rules {
		dirs := []string{rule.Anchor}
		if rule.Floats {
			dirs = nil
			for _, root := range roots {
				if !isFile(&root) {
					dirs = append(dirs, root.Source)
				}
			}
		}
		before := len(starts)
		for _, dir := range dirs {
			for n := 1; n < len(rule.Pattern); n++ {
				if rule.Pattern[n-1] != anyDepth || rule.Effect == policy.EffectExcept && (n > 1 || !rule.Floats) {
					starts = append(starts, c.matching(rule, dir, rule.Pattern[:n], exactly))
				}
			}
			if rule.Effect == policy.EffectExcept {
				excepted = append(excepted, c.matching(rule, dir, rule.Pattern, andBelow))
				if c.coversWritableDir(dir, rule.Pattern) {
					c.stricter(pinnedDirectory, rule.Entry.At, "directories under "+rule.Entry.Text+" cannot be created, removed or renamed")
				}
			}
		}
		if len(starts) > before {
			c.stricter(pinnedDirectory, rule.Entry.At, "directories and links on the way to "+rule.Entry.Text+" cannot be created, removed or renamed")
		}
	}

	directory, link := form{head: "vnode-type DIRECTORY"}, form{head: "vnode-type SYMLINK"}
	c.section("Nor can a directory be moved to or from a name that changes what a pattern matches in it.")
	for some := range slices.Chunk(starts, maxFilters) {
		c.deny(moving, allOf(anyOf(directory, link), anyOf(some...)))
	}
	for some := range slices.Chunk(excepted, maxFilters) {
		c.deny(moving, allOf(directory, anyOf(some...)))
	}
}

// coversWritableDir reports whether a pattern is known to cover a directory that the command can write.
func (c *compiler) coversWritableDir(dir string, pattern []string) bool {
	covers, err := regexp.Compile("(?i)" + regex(dir, pattern) + andBelow)
	return err == nil && (slices.ContainsFunc(c.Matches, func(match policy.Match) bool {
		return match.File == host.Dir && covers.MatchString(match.Path) && c.writable(match.Path)
	}) || slices.ContainsFunc(c.Grants, func(grant policy.ResolvedGrant) bool {
		return grant.ChangesHost() && !isFile(&grant) && covers.MatchString(grant.Source)
	}))
}

func (c *compiler) stricter(code string, at diag.Range, what string) {
	// The user cannot act on a preset's lines, and the presets' page says what macOS adds to them.
	if at.InPreset() {
		return
	}
	warning := diag.Warningf(at, "on macOS, %s", what)
	warning.Code = code
	warning.Detail = "this is stricter than the policy: macOS checks a renamed directory by its own name, and not by the files in it"
	c.diags.Add(warning)
}
