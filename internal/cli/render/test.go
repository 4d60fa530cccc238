package render

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
)

// TestText gives each failure at its line, what a live run had to leave out, and the totals.
func TestText(report cordonc.TestReport, style diag.Style) string {
	findings := report.Failures()
	var passed, live, tried int
	for _, o := range report.Outcomes {
		if o.Passed() {
			passed++
		}
		if o.Live == nil {
			continue
		}
		if live++; o.Live.Skipped == "" {
			tried++
		} else {
			findings.Add(diag.Diagnostic{Level: diag.Note, At: o.Subject.At, Message: "not tried live: " + o.Live.Skipped})
		}
	}
	for _, test := range report.RuleTests {
		if test.Failure == nil {
			passed++
		}
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s%d passed, %d failed", findings.Sorted().Text(style), passed, len(report.Outcomes)+len(report.RuleTests)-passed)
	if live > 0 {
		fmt.Fprintf(&out, "; %d of %d tried live", tried, live)
	}
	return out.String() + "\n"
}

type outcome struct {
	Policy   string     `json:"policy"`
	Label    string     `json:"label"`
	Expect   string     `json:"expect"`
	At       diag.Range `json:"at"`
	Platform host.OS    `json:"platform,omitzero"`
	Program  string     `json:"program,omitzero"`
	Passed   bool       `json:"passed"`
	*answer
	Reached *bool  `json:"live_reached,omitzero"`
	Skipped string `json:"live_skipped,omitzero"`
}

type ruleTest struct {
	Name   string     `json:"name"`
	At     diag.Range `json:"at"`
	Passed bool       `json:"passed"`
}

// TestJSON gives every outcome, and the failures in the form of lint's findings.
func TestJSON(report cordonc.TestReport) ([]byte, error) {
	failures := report.Failures()
	outcomes := make([]outcome, len(report.Outcomes))
	for i, o := range report.Outcomes {
		outcomes[i] = outcome{
			Policy: o.File, Label: o.Label, Expect: o.Attribute(), At: o.Subject.At,
			Platform: o.When.Platform, Program: o.When.Program, Passed: o.Passed(), answer: answerOf(o.Answer),
		}
		if o.Live != nil {
			if outcomes[i].Skipped = o.Live.Skipped; o.Live.Skipped == "" {
				outcomes[i].Reached = &o.Live.Reached
			}
		}
	}
	ruleTests := []ruleTest{}
	for _, test := range report.RuleTests {
		ruleTests = append(ruleTests, ruleTest{test.Name.Text, test.Name.At, test.Failure == nil})
	}
	return jsonfmt.Indented(struct {
		Passed    bool            `json:"passed"`
		Outcomes  []outcome       `json:"outcomes"`
		RuleTests []ruleTest      `json:"rule_tests"`
		Findings  json.RawMessage `json:"findings"`
	}{!failures.Reaches(diag.Error), outcomes, ruleTests, failures.JSON()})
}
