package lint

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
)

// tally joins what the rules find for each platform and program of a policy.
type tally struct {
	// findings has each once.
	findings diag.List
	// first has the entries of the first launch. Most policies have no other, and then nothing has to be counted.
	first []diag.Range
	// present counts the launches that have an entry, and found those that have a finding.
	present map[diag.Range]int
	found   map[claim]int
}

type claim struct {
	rule, message string
	level         diag.Level
	at            diag.Range
}

func claimOf(d diag.Diagnostic) claim { return claim{d.Code, d.Message, d.Level, d.At} }

// add records one launch.
func (t *tally) add(findings diag.List, entries []diag.Range) {
	if t.found == nil {
		t.first, t.present, t.found = entries, map[diag.Range]int{}, map[claim]int{}
	} else {
		for _, at := range slices.Concat(t.first, entries) {
			t.present[at]++
		}
		t.first = nil
	}
	for _, finding := range findings.Sorted() {
		if t.found[claimOf(finding)]++; t.found[claimOf(finding)] == 1 {
			t.findings.Add(finding)
		}
	}
}

// unanimous reports whether every launch that has a finding's entry has the finding.
func (t *tally) unanimous(d diag.Diagnostic) bool { return t.found[claimOf(d)] >= t.present[d.At] }
