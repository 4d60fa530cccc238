package lint

import "github.com/cordonc/cordonc/diag"

// tally joins what the rules find for each platform and program of a policy.
type tally struct {
	// findings has each once.
	findings diag.List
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
	if t.present == nil {
		t.present, t.found = make(map[diag.Range]int, len(entries)), map[claim]int{}
	}
	for _, at := range entries {
		t.present[at]++
	}
	for _, finding := range findings.Sorted() {
		if t.found[claimOf(finding)]++; t.found[claimOf(finding)] == 1 {
			t.findings.Add(finding)
		}
	}
}

// unanimous reports whether every launch that has a finding's entry has the finding.
func (t *tally) unanimous(d diag.Diagnostic) bool { return t.found[claimOf(d)] >= t.present[d.At] }
