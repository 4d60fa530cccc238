// Package render writes explanations, test reports and comparisons as text, JSON and Markdown.
//
// Whatever comes from a policy stays text: it cannot act on a terminal, or add markup to a pull request.
package render

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/explain"
	"github.com/cordonc/cordonc/policy"
)

// ExplanationText gives the answer with its lines, and then the entries by section.
func ExplanationText(e cordonc.Explanation, style diag.Style) string {
	var out strings.Builder
	if r := e.Answer; r != nil {
		level := diag.Error
		if r.Verdict == policy.Allow {
			level = diag.Note
		}
		verdict := [...]string{policy.Deny: "denied", policy.Ask: "put to the user", policy.Allow: "allowed"}[r.Verdict]
		fmt.Fprintf(&out, "%s: %s %s\n  because %s\n", style.Paint(level, verdict), r.Action, escape.Printable(r.Subject.Text), escape.Printable(r.Reason))
		for _, at := range r.By {
			fmt.Fprintf(&out, "  %s:\n%s", at, at.Excerpt(style))
			// No excerpt, as the rest of the line may hand the module a secret.
			for _, use := range r.Through[at] {
				fmt.Fprintf(&out, "    through %s at %s\n", escape.Printable(string(use.File.Text[use.Start.Byte:use.End.Byte])), use)
			}
		}
		if r.Hint != "" {
			fmt.Fprintf(&out, "  hint: %s\n", escape.Printable(r.Hint))
		}
	}
	writeEntries(&out, e.Entries)
	if len(e.Programs) > 0 {
		fmt.Fprintf(&out, "Left out: the program blocks for %s. To include one, end with -- PROGRAM.\n", escape.Printable(strings.Join(e.Programs, ", ")))
	}
	return out.String()
}

func writeEntries(out *strings.Builder, entries []explain.Entry) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for section := ""; len(entries) > 0; {
		first, count := entries[0], 1
		for count < len(entries) && sharesLine(first, entries[count]) {
			count++
		}
		heading := ""
		if first.Section != section {
			section, heading = first.Section, first.Section
		}
		cells := []string{heading, strings.Repeat("  ", first.Depth) + subjects(entries[:count]), first.Effect}
		if first.Status != "" {
			cells = append(cells, strings.TrimSuffix(string(first.Status)+": "+strings.Join(first.Gaps, ", "), ": "))
		}
		if first.Implied {
			cells = append(cells, "(implied)")
		} else {
			cells = append(cells, first.At.String())
		}
		for i := range cells {
			cells[i] = escape.Printable(cells[i])
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
		entries = entries[count:]
	}
	_ = table.Flush() // A strings.Builder takes any write.
}

// sharesLine reports whether next is one of a run that would fill the screen: implied entries, or a list of system calls.
func sharesLine(first, next explain.Entry) bool {
	alike := first.Section == next.Section && first.Effect == next.Effect && first.Status == next.Status && first.Depth == next.Depth && next.Gaps == nil
	list := first.Section == "syscalls" && first.Status == "" && first.At.File == next.At.File && next.Subject != "any other"
	return alike && (first.Implied && next.Implied && (first.Section != "files" || first.Effect == "read-only") && first.Section != "syscalls" || list && !first.Implied)
}

func subjects(entries []explain.Entry) string {
	const width = 36
	text := entries[0].Subject
	for i, entry := range entries[1:] {
		if len(text)+len(entry.Subject) > width {
			return fmt.Sprintf("%s and %d more", text, len(entries)-1-i)
		}
		text += " " + entry.Subject
	}
	return text
}

type answer struct {
	Action  policy.Action `json:"action"`
	Subject string        `json:"subject"`
	Verdict string        `json:"verdict"`
	Reason  string        `json:"reason"`
	By      []diag.Range  `json:"by"`
	Through []diag.Range  `json:"through,omitzero"`
	Hint    string        `json:"hint,omitzero"`
}

func answerOf(r cordonc.Answer) *answer {
	form := &answer{r.Action, r.Subject.Text, r.Verdict.String(), r.Reason, append([]diag.Range{}, r.By...), nil, r.Hint}
	for _, at := range r.By {
		for _, use := range r.Through[at] {
			if !slices.Contains(form.Through, use) {
				form.Through = append(form.Through, use)
			}
		}
	}
	return form
}

// ExplanationJSON gives one object, with the fields of the answer if there is one.
func ExplanationJSON(e cordonc.Explanation) ([]byte, error) {
	form := struct {
		*answer
		Target   compile.Target  `json:"target,omitzero"`
		Entries  []explain.Entry `json:"entries,omitzero"`
		Programs []string        `json:"programs_left_out,omitzero"`
	}{Target: e.Target, Entries: e.Entries, Programs: e.Programs}
	if e.Answer != nil {
		form.answer = answerOf(*e.Answer)
	}
	return jsonfmt.Indented(form)
}
