package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/redact"
	"github.com/cordonc/cordonc/internal/base/spelling"
)

// Level says how much a diagnostic matters. A higher level matters more.
type Level int

// The levels, lowest first.
const (
	Note Level = iota + 1
	Warning
	Error
)

func (l Level) String() string {
	return [...]string{"", "note", "warning", "error"}[l]
}

// ParseLevel returns the level with a name, if there is one.
func ParseLevel(name string) (Level, bool) {
	for level := Note; level <= Error; level++ {
		if level.String() == name {
			return level, true
		}
	}
	return 0, false
}

// Diagnostic is one problem: where it is, what it costs, and what to try.
type Diagnostic struct {
	Level Level
	// Code names the lint rule or gap. Syntax and type errors have none.
	Code string
	// Gap says that Code names a gap, which the policy can accept.
	Gap     bool
	Message string
	At      Range
	Related []Related
	// Detail says what could happen.
	Detail string
	// Hint says what to do next.
	Hint string
	// Removable says that deleting what is at At fixes the problem and changes no decision.
	Removable bool
}

// Related is another place that takes part in a problem.
type Related struct {
	Message string
	At      Range
}

// Errorf returns an error at a place.
func Errorf(at Range, format string, args ...any) Diagnostic {
	return Diagnostic{Level: Error, At: at, Message: fmt.Sprintf(format, args...)}
}

// Warningf returns a warning at a place.
func Warningf(at Range, format string, args ...any) Diagnostic {
	return Diagnostic{Level: Warning, At: at, Message: fmt.Sprintf(format, args...)}
}

// WithHint returns d with advice on what to do next.
func (d Diagnostic) WithHint(format string, args ...any) Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

// Suggesting returns d with a hint that names the candidate closest to name.
// With none close, it lists the candidates if they are few.
func (d Diagnostic) Suggesting(name string, candidates []string) Diagnostic {
	if closest := spelling.Closest(name, candidates); closest != "" {
		return d.WithHint("did you mean %q?", closest)
	}
	if len(candidates) > 0 && len(candidates) <= 40 {
		return d.WithHint("the choices are %s", strings.Join(candidates, ", "))
	}
	return d
}

// WithRelated returns d pointing at one more place.
func (d Diagnostic) WithRelated(at Range, message string) Diagnostic {
	d.Related = append(slices.Clip(d.Related), Related{Message: message, At: at})
	return d
}

// List is the problems of one run. As an error it means that the policy was
// refused, as opposed to cordonc being unable to do its job.
type List []Diagnostic

// Add appends diagnostics to the list.
func (l *List) Add(more ...Diagnostic) { *l = append(*l, more...) }

// Reaches reports whether any diagnostic is at the level or above it.
func (l List) Reaches(level Level) bool {
	return slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Level >= level })
}

// Err returns the sorted list if it contains an error, and nil otherwise.
func (l List) Err() error {
	if l.Reaches(Error) {
		return l.Sorted()
	}
	return nil
}

// Sorted returns the diagnostics in order of place, each once, and with the [File.Mask] of their files applied.
func (l List) Sorted() List {
	compare := func(a, b Diagnostic) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(b.Level, a.Level),
			cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	}
	sorted := slices.Clone(l)
	for i := range sorted {
		sorted[i] = sorted[i].Masked()
	}
	slices.SortStableFunc(sorted, compare)
	return slices.CompactFunc(sorted, func(a, b Diagnostic) bool { return compare(a, b) == 0 })
}

// Error returns the list as plain text.
func (l List) Error() string {
	return strings.TrimSuffix(l.Text(Plain), "\n")
}

// Masked returns d without the secrets of the files that it points to.
func (d Diagnostic) Masked() Diagnostic {
	var applied []*redact.Mask
	for _, place := range append([]Related{{At: d.At}}, d.Related...) {
		if place.At.File == nil || place.At.File.Mask == nil || slices.Contains(applied, place.At.File.Mask) {
			continue
		}
		mask := place.At.File.Mask
		applied = append(applied, mask)
		d.Message, d.Detail, d.Hint = mask.Apply(d.Message), mask.Apply(d.Detail), mask.Apply(d.Hint)
		d.Related = slices.Clone(d.Related)
		for i := range d.Related {
			d.Related[i].Message = mask.Apply(d.Related[i].Message)
		}
	}
	return d
}
