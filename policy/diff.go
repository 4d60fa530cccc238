package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policy/gapname"
)

// Direction says whether a change lets more through.
type Direction string

// The directions.
const (
	Wider    Direction = "wider"
	Narrower Direction = "narrower"
	// Neutral is a change in what the command meets that lets neither more nor less through.
	Neutral Direction = "neutral"
)

// Field is the part of a policy that a change is in: "files", "network", "syscalls" and so on.
type Field string

// FilesField is access to the host's files.
const FilesField Field = "files"

// Change is one way in which two policies differ in meaning.
type Change struct {
	Direction Direction
	Field     Field
	// Message has the command as its subject: "can now write ~/.ssh/config".
	Message string
	// Capability says what is true of the more permissive policy, without the tense of a change: "can write ~/.ssh/config".
	Capability string
	// Witness, if it has an Action, is a question that the two policies answer differently.
	Witness Question
	// Before and After are the lines that decide in the old policy and in the new. Either may have no place.
	Before, After diag.Range
	// More counts the differences with the same cause that the message stands for.
	More int
	// Undecided marks what counts as wider because it cannot be shown not to be.
	Undecided bool
	// FromBaseline marks files that the baseline grants, such as the certificates that come with a network.
	FromBaseline bool
}

// Compare orders changes by direction, and puts what the user wrote before what the baseline adds.
func (c Change) Compare(other Change) int {
	return cmp.Or(c.Direction.Compare(other.Direction), lists.Either(c.FromBaseline, 1, 0)-lists.Either(other.FromBaseline, 1, 0))
}

// comparisons has a row for each part of a policy. Each function is called twice,
// with the policies swapped, and reports what the second has that the first lacks.
var comparisons = [...]struct {
	field   Field
	compare func(*comparison)
}{
	{FilesField, compareFiles},
	{"mount", compareMounts},
	{"tmpfs", compareScratch},
	{"working_dir", compareWorkingDir},
	{"network", compareNetwork},
	{"ask", compareAskedFiles},
	{"ask", compareAnswers},
	{"ask", compareAskedHosts},
	{"environment", comparePassed},
	{"environment", compareVariables},
	{"syscalls", compareSyscalls},
	{"limits", compareLimits},
	{"new_session", compareSession},
	{"mach_services", compareMachServices},
	{"code", compareElixir},
	{"code", compareJavaScript},
	{"accept_gaps", compareGaps},
	{"expect", compareExpectations},
}

// Diff compares the meaning of two policies that are resolved for the same host, best
// with [SearchNothing]. If no change is [Wider], after allows nothing that before does not.
//
// Access to files is judged by the host's file, under whatever name a mount shows it.
// Private scratch space is no access, and the protection of the policies' own files is ignored.
func Diff(before, after *Resolved) []Change {
	return diff(after, comparison{from: before, to: after}, comparison{from: after, to: before, reversed: true})
}

// Widenings returns the changes of [Diff] that are [Wider], without the work of finding what was lost.
func Widenings(before, after *Resolved) []Change {
	return slices.DeleteFunc(diff(after, comparison{from: before, to: after}), func(c Change) bool { return c.Direction != Wider })
}

func diff(after *Resolved, ways ...comparison) []Change {
	var changes []Change
	shorten := after.Shortener()
	for _, row := range comparisons {
		for _, c := range ways {
			c.field, c.shorten = row.field, shorten
			row.compare(&c)
			changes = append(changes, c.changes...)
		}
	}
	slices.SortStableFunc(changes, Change.Compare)
	return changes
}

// Compare puts widenings first and neutral changes last.
func (d Direction) Compare(other Direction) int {
	order := []Direction{Wider, Narrower, Neutral}
	return slices.Index(order, d) - slices.Index(order, other)
}

// comparison gathers what one policy has that another lacks.
type comparison struct {
	from, to *Resolved
	// reversed is true if from is the new policy.
	reversed bool
	field    Field
	// asking is true if what is gained may only be asked for.
	asking  bool
	shorten func(path string) string
	changes []Change
}

// gain records something that to lets the command do and from does not, with the line of each.
// The result is valid until the next change is recorded.
func (c *comparison) gain(fromAt, toAt diag.Range, format string, args ...any) *Change {
	what := lists.Either(c.asking, "ask to ", "") + fmt.Sprintf(format, args...)
	change := c.note(fromAt, toAt, "can now ", "can no longer ", what)
	change.Direction, change.Capability = lists.Either(c.reversed, Narrower, Wider), "can "+what
	return change
}

// differ records a neutral fact that is true of c.to and not of c.from.
func (c *comparison) differ(fromAt, toAt diag.Range, format string, args ...any) {
	c.note(fromAt, toAt, "now ", "no longer ", fmt.Sprintf(format, args...))
}

func (c *comparison) note(fromAt, toAt diag.Range, gained, lost, what string) *Change {
	change := Change{Direction: Neutral, Field: c.field, Message: gained + what, Before: fromAt, After: toAt}
	if c.reversed {
		change.Message, change.Before, change.After = lost+what, toAt, fromAt
	}
	c.changes = append(c.changes, change)
	return &c.changes[len(c.changes)-1]
}

// Shortener returns a function that spells a path without links from the current directory or the home, if it lies in one.
func (r *Resolved) Shortener() func(path string) string {
	locate := r.Locator()
	home, cwd := locate(r.Host.Home), locate(r.Host.Cwd)
	return func(path string) string {
		inHome := home != "/" && paths.Within(path, home)
		switch {
		case cwd != "/" && paths.Within(path, cwd) && (!inHome || !paths.Within(home, cwd)):
			return paths.Rebase(path, cwd, ".")
		case inHome:
			return paths.Rebase(path, home, "~")
		}
		return path
	}
}

func compareMounts(c *comparison) {
	for _, grant := range c.to.Grants {
		if grant.Renames() && c.from.Look(grant.Path).Source != grant.Source {
			c.differ(diag.Range{}, grant.At, "sees %s at %s", c.shorten(grant.Source), c.shorten(grant.Path))
		}
	}
}

func compareScratch(c *comparison) {
	onHost := slices.ContainsFunc(c.to.AcceptGaps, gapname.MakesTmpfsReal)
	for _, grant := range c.to.Grants {
		switch {
		case grant.Kind != Tmpfs:
		case onHost && grant.Origin != FromBaseline && !c.from.ownsScratch(grant.Path):
			c.gain(diag.Range{}, grant.At, "write the host's %s on macOS, where %s is accepted", c.shorten(grant.Path), gapname.TmpfsOnHost)
		case !c.from.Look(grant.Path).Private():
			c.differ(diag.Range{}, grant.At, "has private scratch space at %s", c.shorten(grant.Path))
		}
	}
}

func (r *Resolved) ownsScratch(path string) bool {
	view := r.Look(path)
	return view.Private() && view.Grant.Origin != FromBaseline
}

func compareWorkingDir(c *comparison) {
	from, to := c.from.Policy.WorkingDir, c.to.Policy.WorkingDir
	if !c.reversed && from.Text+to.Text != "" && c.from.WorkingDir != c.to.WorkingDir {
		c.differ(from.At, to.At, "starts in %s", c.shorten(c.to.WorkingDir))
	}
}

func compareLimits(c *comparison) {
	from := c.from.Limits.Each()
	for i, to := range c.to.Limits.Each() {
		switch {
		case from[i].Value == 0 || to.Value != 0 && to.Value <= from[i].Value:
		case c.reversed:
			c.gain(from[i].At, to.At, "exceed %s = %s", to.Name, from[i].Text)
		case to.Value == 0:
			c.gain(from[i].At, to.At, "exceed %s = %s without limit", to.Name, from[i].Text)
		default:
			c.gain(from[i].At, to.At, "exceed %s = %s, up to %s", to.Name, from[i].Text, to.Text)
		}
	}
}

func compareSession(c *comparison) {
	if c.from.NewSession && !c.to.NewSession {
		c.gain(c.from.Policy.NewSession.At, c.to.Policy.NewSession.At, "share the caller's terminal session")
	}
}

func textsOf(names []diag.Name) map[string]bool {
	texts := make(map[string]bool, len(names))
	for _, name := range names {
		texts[name.Text] = true
	}
	return texts
}

func compareMachServices(c *comparison) {
	had := textsOf(c.from.MachServices)
	for _, service := range c.to.MachServices {
		if !had[service.Text] {
			c.gain(diag.Range{}, service.At, "look up the Mach service %s", service.Text)
		}
	}
}

// compareGaps takes a bare name to include each TARGET:NAME, but not run:NAME, which opens what run would close.
func compareGaps(c *comparison) {
	had := gapname.ParseAll(c.from.AcceptGaps)
	for _, entry := range c.to.AcceptGaps {
		switch now := gapname.Parse(entry.Text); {
		case now.Enforcer == gapname.Run && !had.LeaveOpen(now.Gap):
			c.gain(diag.Range{}, entry.At, "run with the gap %s open, even where it could be closed", now.Gap)
		case !had.Cover(now.Enforcer, now.Gap):
			c.gain(diag.Range{}, entry.At, "run with the gap %s open", entry.Text)
		}
	}
}

// compareExpectations reports only those that are dropped: a new one changes nothing, and a lost one is a lost guard.
func compareExpectations(c *comparison) {
	if !c.reversed {
		return
	}
	kept := map[string]bool{}
	for _, e := range c.from.Policy.Expect {
		kept[e.String()] = true
	}
	for _, e := range c.to.Policy.Expect {
		if !kept[e.String()] {
			c.differ(diag.Range{}, e.Subject.At, "is tested for %s %s", e.Attribute(), e.Subject.Text)
		}
	}
}
