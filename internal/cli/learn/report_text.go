package learn

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

// Lines returns the attributes and blocks that would allow what was refused, as far as any can.
func (r *Report) Lines() []string {
	entries, order := map[string][]string{}, []string{}
	for _, refusal := range r.Refusals() {
		attribute, entry := refusal.attribute, refusal.entry
		if refusal.Reason != "" || refusal.isPath && !isSpellable(entry) || slices.Contains(entries[attribute], entry) {
			continue
		}
		if entries[attribute] = append(entries[attribute], entry); len(entries[attribute]) == 1 {
			order = append(order, attribute)
		}
	}

	lines, writable := []string{}, gather(entries[policy.ReadWrite.String()], r.isBroad)
	for _, attribute := range order {
		list := entries[attribute]
		switch attribute {
		case policy.ReadWrite.String():
			list = r.quoted(writable)
		case policy.ReadOnly.String():
			list = r.quoted(slices.DeleteFunc(gather(list, r.isBroad), func(name string) bool { return paths.WithinAny(name, writable) }))
		case policy.Socket.String(), policy.Device.String(), remedy.Syscalls:
			list = r.quoted(list)
		}
		if len(list) > 0 {
			lines = append(lines, remedy.Line{Attribute: attribute, Entry: strings.Join(list, ", ")}.String())
		}
	}
	return lines
}

// isSpellable reports whether a grant can name the path.
func isSpellable(name string) bool {
	return utf8.ValidString(name) && policy.New().ReadOnly(name).Validate() == nil
}

func (r *Report) quoted(names []string) []string {
	return lists.Map(names, func(name string) string { return policyfile.Quote(r.fromHome(name)) })
}

// Text returns the report for people.
func (r *Report) Text() string {
	refusals := slices.CompactFunc(r.Refusals(), Refusal.sameAs)
	if len(refusals) == 0 {
		return "cordonc: nothing was refused\n"
	}
	var out strings.Builder
	out.WriteString("cordonc: refused\n")
	for len(refusals) > 0 {
		// Many files of one directory make one line.
		first, count := refusals[0], 1
		for count < len(refusals) && refusals[count].isNeighbourOf(first) {
			count++
		}
		text := r.fromHome(first.Subject)
		if count > 3 {
			text += fmt.Sprintf(" and %d more in that directory", count-1)
		} else {
			count = 1
		}
		if first.Reason != "" {
			text += " (" + first.Reason + ")"
		}
		fmt.Fprintf(&out, "  %-8s %s\n", first.Access, escape.Printable(text))
		refusals = refusals[count:]
	}
	if r.omitted > 0 {
		fmt.Fprintf(&out, "  and %d more attempts\n", r.omitted)
	}
	if lines := r.Lines(); len(lines) > 0 {
		fmt.Fprintf(&out, "These lines would allow it, where no reason is given:\n  %s\n", strings.Join(lines, "\n  "))
	}
	return out.String()
}

func (r Refusal) isNeighbourOf(other Refusal) bool {
	return r.Access == other.Access && r.Reason == other.Reason && path.IsAbs(r.Subject) && path.Dir(r.Subject) == path.Dir(other.Subject)
}

// JSON returns the report for programs.
func (r *Report) JSON() ([]byte, error) {
	return jsonfmt.Indented(struct {
		Refused []Refusal `json:"refused"`
		Omitted int       `json:"omitted,omitzero"`
		Lines   []string  `json:"lines"`
	}{slices.CompactFunc(r.Refusals(), Refusal.sameAs), r.omitted, r.Lines()})
}

func (r Refusal) sameAs(other Refusal) bool {
	return r.Access == other.Access && r.Subject == other.Subject
}
