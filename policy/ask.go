package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// Asking is what a policy's ask blocks say. Only a supervised run on Linux can ask:
// anywhere else, what they cover is refused.
type Asking struct {
	// Block is on if there is an ask block at all, even an empty one.
	Block Switch
	// Within is where access that no grant covers is put to the user.
	Within []Path
	// ListDirs answers yes to every question about listing a directory.
	ListDirs Switch
	Popup    Switch
	// Paths answer in the user's place. The last that matches decides.
	Paths []AskPath
}

// AskPath is a path block.
type AskPath struct {
	// Match is an RE2 pattern for a whole path without links. A leading "~" is the home directory.
	Match string
	// OnlyDirs limits the block to directories that exist.
	OnlyDirs    bool
	Read, Write Verdict
	At          diag.Range
}

// For returns the block's verdict on one kind of access.
func (p AskPath) For(access Access) Verdict { return lists.Either(access == CanWrite, p.Write, p.Read) }

// AsksForHosts reports whether the policy's own body puts hosts that it does not list to the
// user. An ask block does, unless the network is open or allow_network is set to false.
func (p Policy) AsksForHosts() bool {
	return p.Ask.Block.On && !p.AllowNetwork.On && (!p.AllowNetwork.Set || len(p.AllowHosts)+len(p.Endpoints) > 0)
}

// Add appends what another ask block says.
func (a *Asking) Add(other Asking) {
	a.Block, a.ListDirs, a.Popup = a.Block.join(other.Block, true), a.ListDirs.join(other.ListDirs, true), a.Popup.join(other.Popup, true)
	a.Within, a.Paths = append(a.Within, other.Within...), append(a.Paths, other.Paths...)
}

func (a *Asking) distinct() {
	a.Within = lists.DistinctBy(a.Within, func(p Path) string { return fmt.Sprint(p.String(), p.Optional) })
	// Of two blocks for the same paths, it is the earlier that has no effect.
	slices.Reverse(a.Paths)
	a.Paths = lists.DistinctBy(a.Paths, func(p AskPath) AskPath { return AskPath{Match: p.Match, OnlyDirs: p.OnlyDirs} })
	slices.Reverse(a.Paths)
}

// repeatedUnder returns the conditions under which a later part's path blocks have to be repeated
// in order to stay last, because the branches are applied from the general to the specific.
func repeatedUnder(branches []*Branch, later part) (conditions []Condition) {
	if len(later.body.Ask.Paths) == 0 {
		return nil
	}
	for _, branch := range branches {
		if both, possible := branch.When.and(later.when); possible && branch.When.rank() > later.when.rank() && len(branch.Body.Ask.Paths) > 0 {
			conditions = append(conditions, both)
		}
	}
	return conditions
}

func (v *validator) ask(a Asking) {
	for _, within := range a.Within {
		if v.literal(within); within.Ensure {
			v.Add(diag.Errorf(within.At, "ensure_dir() applies only to grants"))
		}
	}
	for _, block := range a.Paths {
		if err := checkMatch(block.Match); err != nil {
			v.Add(diag.Errorf(block.At, "this is not a pattern for a path: %v", err).
				WithHint(`write RE2 for the whole path, such as "~/notes/.*" or ".*/\\.gitconfig"`))
		}
	}
}

func checkMatch(match string) error {
	const longest, mostSteps = 2048, 4096
	if match == "" || len(match) > longest {
		return fmt.Errorf("it must have 1 to %d bytes", longest)
	}
	if strings.Contains(match, "|~/") || strings.Contains(match, "(~/") || strings.HasPrefix(match, "^~") {
		return errors.New(`"~" is the home directory only at the very start`)
	}
	parsed, err := syntax.Parse(match, syntax.Perl)
	if err == nil {
		// An open \Q would take in what compiling puts after the pattern.
		_, err = syntax.Parse("("+match+")", syntax.Perl)
	}
	if err != nil {
		return err
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > mostSteps {
		return cmp.Or(err, fmt.Errorf("it takes more than the limit of %d steps", mostSteps))
	}
	return nil
}
