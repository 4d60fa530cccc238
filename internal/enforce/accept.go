package enforce

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
)

const acceptFlag = "--accept-gap"

// Accept drops the enforcer's gaps that the policy accepts. Of each other gap it makes
// one diagnostic, with all of its lines and the way to accept it.
func Accept(list diag.List, enforcer gapname.Enforcer, r *policy.Resolved) (left diag.List) {
	const shownLines = 10
	accepted := gapname.ParseAll(r.AcceptGaps)
	position, lines := map[gapname.Name]int{}, map[gapname.Name]int{}
	for _, d := range list.Sorted() {
		gap := GapOf(d)
		switch {
		case gap == "":
			left.Add(d)
			continue
		case accepted.Cover(enforcer, gap):
			continue
		}
		lines[gap]++
		if lines[gap] == 1 {
			position[gap] = len(left)
			d.Hint = strings.TrimPrefix(d.Hint+", or "+howToAccept(gap, enforcer, r), ", or ")
			left.Add(d)
		} else if first := &left[position[gap]]; lines[gap] <= shownLines {
			*first = first.WithRelated(d.At, d.Message)
		}
	}
	for gap, count := range lines {
		if count > shownLines {
			left[position[gap]].Detail += fmt.Sprintf(" (%d more entries have this gap)", count-shownLines)
		}
	}
	return left
}

// howToAccept gives the line or flag that suits how the policy was given.
func howToAccept(gap gapname.Name, enforcer gapname.Enforcer, r *policy.Resolved) string {
	entry := gapname.Acceptance{Enforcer: enforcer, Gap: gap}
	if enforcer == gapname.Run {
		// With a bare name, a better host still closes the gap.
		entry.Enforcer = ""
	}
	switch r.Form {
	case gapname.GivenInGo:
		return fmt.Sprintf("accept the gap with the policy's WithAcceptGaps(%q)", entry)
	case gapname.GivenInHCL:
		// A body cannot set the attribute twice.
		if i := slices.IndexFunc(r.AcceptGaps, func(n diag.Name) bool { return n.At.Filename() != acceptFlag }); i >= 0 {
			return fmt.Sprintf("accept the gap by adding %q to accept_gaps at %s", entry, r.AcceptGaps[i].At)
		}
		return fmt.Sprintf("accept the gap with: accept_gaps = [%q]", entry)
	}
	return fmt.Sprintf("accept the gap with: %s %s", acceptFlag, gap)
}

// AcceptedByFlag returns the entries of accept_gaps that the values of --accept-gap
// stand for. They are about the enforcer at hand, and can name no other.
func AcceptedByFlag(enforcer gapname.Enforcer, values []string, targets []gapname.Enforcer) (entries []diag.Name, problems diag.List) {
	for _, value := range values {
		entry, accepted := diag.Name{Text: value, At: diag.Label(acceptFlag, value)}, gapname.Parse(value)
		if unknown := CheckAccepted([]diag.Name{entry}, targets); unknown != nil {
			problems.Add(unknown...)
		} else if !accepted.Covers(enforcer, accepted.Gap) {
			problems.Add(diag.Errorf(entry.At, "%q accepts nothing for %s", value, enforcer).WithHint("write %s %s", acceptFlag, accepted.Gap))
		} else {
			entry.Text = gapname.Acceptance{Enforcer: enforcer, Gap: accepted.Gap}.String()
			entries = append(entries, entry)
		}
	}
	return entries, problems
}

// CheckAccepted reports the entries of accept_gaps that name no gap, or no enforcer.
// One that pairs an enforcer with a gap that it never has accepts nothing, and is left to lint.
func CheckAccepted(entries []diag.Name, targets []gapname.Enforcer) (problems diag.List) {
	if len(entries) == 0 {
		return nil
	}
	var plain, qualified []string
	for _, gap := range Gaps() {
		plain = append(plain, string(gap.Name))
		for _, enforcer := range append(slices.Clip(targets), gapname.Run) {
			qualified = append(qualified, gapname.Acceptance{Enforcer: enforcer, Gap: gap.Name}.String())
		}
	}
	for _, entry := range entries {
		choices := plain
		if strings.Contains(entry.Text, ":") {
			choices = qualified
		}
		if !slices.Contains(choices, entry.Text) {
			problems.Add(diag.Errorf(entry.At, "there is no gap named %q", entry.Text).Suggesting(entry.Text, choices))
		}
	}
	return problems
}
