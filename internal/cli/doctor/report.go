package doctor

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/run"
)

// Status is the outcome of a check.
type Status string

// The outcomes.
const (
	OK Status = "ok"
	// Unavailable means that cordonc refuses a policy or backend that needs this.
	Unavailable Status = "unavailable"
	Failed      Status = "failed"
)

// Check is one thing that was tried.
type Check struct {
	Backend run.Backend `json:"backend"`
	Name    string      `json:"name"`
	Status  Status      `json:"status"`
	Cause   string      `json:"cause,omitempty"`
	// Detail is the backend's own message, or what is at stake.
	Detail string `json:"detail,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

// Gap is something that run cannot enforce on this machine.
type Gap struct {
	Name   gapname.Name `json:"name"`
	Cause  string       `json:"cause"`
	Detail string       `json:"detail,omitempty"`
	Remedy string       `json:"remedy"`
}

// Report is the result of [Examine].
type Report struct {
	// Healthy is true if run has a backend, and no check failed.
	Healthy bool `json:"healthy"`
	// Backend is the one that run chooses. It is empty if that does not start.
	Backend run.Backend `json:"backend,omitempty"`
	Checks  []Check     `json:"checks"`
	// Gaps are those of Backend.
	Gaps []Gap `json:"gaps"`
}

// Text returns the report for people.
func (r Report) Text() string {
	var out strings.Builder
	explain := func(indent int, cause, detail, remedy string) {
		for _, line := range [][2]string{{"cause", cause}, {"note", detail}, {"remedy", remedy}} {
			if line[1] != "" {
				fmt.Fprintf(&out, "%*s%s: %s\n", indent, "", line[0], escape.Printable(line[1]))
			}
		}
	}
	for i, check := range r.Checks {
		if i == 0 || check.Backend != r.Checks[i-1].Backend {
			fmt.Fprintln(&out, check.Backend)
		}
		fmt.Fprintf(&out, "  %-12s %s\n", check.Status, check.Name)
		explain(15, check.Cause, check.Detail, check.Remedy)
	}
	if r.Backend == "" {
		return out.String() + "\nrun cannot start a sandbox here.\n"
	}
	fmt.Fprintf(&out, "\nrun uses %s.\n", r.Backend)
	if len(r.Gaps) > 0 {
		fmt.Fprintln(&out, "It has these gaps here, and refuses a policy that has one without accepting it:")
	} else if r.Healthy {
		fmt.Fprintln(&out, "It has no gaps here.")
	}
	for _, gap := range r.Gaps {
		fmt.Fprintf(&out, "  %s\n", gap.Name)
		explain(4, gap.Cause, gap.Detail, gap.Remedy)
	}
	if !r.Healthy {
		fmt.Fprintln(&out, "Some checks failed. To try a policy of yours: cordonc doctor POLICY")
	}
	return out.String()
}

// Verdict is the result of [CheckPolicy].
type Verdict struct {
	Runs bool
	// Backend is empty if none starts, or the policy is refused on any.
	Backend  run.Backend
	Problems diag.List
}

// MarshalJSON spells the problems as lint does.
func (v Verdict) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Runs     bool            `json:"runs"`
		Backend  run.Backend     `json:"backend,omitempty"`
		Problems json.RawMessage `json:"problems"`
	}{v.Runs, v.Backend, v.Problems.JSON()})
}

// Text returns the verdict for people, without the problems.
func (v Verdict) Text() string {
	text := "The policy does not run here"
	if v.Runs {
		text = "The policy runs here"
	}
	if v.Backend != "" {
		text += ", with " + string(v.Backend)
	}
	return text + ".\n"
}
