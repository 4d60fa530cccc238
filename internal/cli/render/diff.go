package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/policy"
)

// Wider reports whether any policy has become wider.
func Wider(comparisons []cordonc.Comparison) bool {
	return slices.ContainsFunc(comparisons, func(c cordonc.Comparison) bool { return c.Changes.Wider() })
}

// summary says in a few words what has happened to a policy, and is empty if nothing has.
func summary(c cordonc.Comparison, quote func(string) string) string {
	var parts []string
	if c.Status == cordonc.Renamed {
		parts = append(parts, "renamed from "+quote(c.Former))
	} else if c.Status != cordonc.Kept {
		parts = append(parts, string(c.Status))
	}
	counts := map[policy.Direction]int{}
	for _, change := range c.Changes {
		counts[change.Direction]++
	}
	for _, direction := range []policy.Direction{policy.Wider, policy.Narrower, policy.Neutral} {
		if counts[direction] > 0 {
			parts = append(parts, fmt.Sprint(counts[direction], " ", direction))
		}
	}
	return strings.Join(parts, ", ")
}

// lines returns the places of a change, each with the policy that it is in.
func lines(change cordonc.Change) (places []diag.Related) {
	for _, place := range []diag.Related{{Message: "old", At: change.Before}, {Message: "new", At: change.After}} {
		if place.At.File != nil {
			places = append(places, place)
		}
	}
	return places
}

var directionLevels = map[policy.Direction]diag.Level{policy.Wider: diag.Error, policy.Narrower: diag.Note, policy.Neutral: diag.Warning}

const noChange = "no change in meaning\n"

// DiffText gives each change with the lines that are responsible.
func DiffText(comparisons []cordonc.Comparison, style diag.Style) string {
	var parts []string
	for _, c := range comparisons {
		if summary(c, escape.Printable) == "" {
			continue
		}
		var out strings.Builder
		fmt.Fprintf(&out, "%s: %s\n", escape.Printable(c.File), summary(c, escape.Printable))
		for _, change := range c.Changes {
			fmt.Fprintf(&out, "%s: %s\n", style.Paint(directionLevels[change.Direction], string(change.Direction)), escape.Printable(change.String()))
			for _, place := range lines(change) {
				fmt.Fprintf(&out, "  %s %s\n", place.Message, place.At)
				if change.Direction == policy.Wider {
					out.WriteString(place.At.Excerpt(style))
				}
			}
		}
		parts = append(parts, out.String())
	}
	return cmp.Or(strings.Join(parts, "\n"), noChange)
}

// DiffMarkdown gives a comment for a pull request.
func DiffMarkdown(comparisons []cordonc.Comparison) string {
	var out strings.Builder
	if Wider(comparisons) {
		out.WriteString("### Sandbox policies: wider\n")
	} else {
		out.WriteString("### Sandbox policies: nothing new is allowed\n")
	}
	for _, c := range comparisons {
		if summary(c, escape.MarkdownCode) == "" {
			continue
		}
		fmt.Fprintf(&out, "\n%s: %s\n", escape.MarkdownCode(c.File), summary(c, escape.MarkdownCode))
		if len(c.Changes) > 0 {
			out.WriteByte('\n')
		}
		for _, change := range c.Changes {
			direction := string(change.Direction)
			if change.Direction == policy.Wider {
				direction = "**wider**"
			}
			fmt.Fprintf(&out, "- %s: %s", direction, escape.MarkdownCode(change.String()))
			for _, place := range lines(change) {
				fmt.Fprintf(&out, ", %s %s", place.Message, escape.MarkdownCode(place.At.String()))
			}
			out.WriteByte('\n')
		}
	}
	return out.String()
}
