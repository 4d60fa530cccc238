package cordonc_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

// TestExplainAgreesWithRealRuns turns every answer about a random policy into an expectation, and tries it live.
func TestExplainAgreesWithRealRuns(t *testing.T) {
	testenv.Tool(t, "bwrap")
	dir := testenv.Dir(t)
	var files []string
	for _, name := range []string{"a/key", "a/note", "a/b/key", "a/b/note", "c/key", "c/note"} {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o644); err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}

	random, reached := rand.New(rand.NewPCG(1, 1)), map[bool]int{}
	pick := func(names ...string) string { return filepath.Join(dir, names[random.IntN(len(names))]) }
	for range 12 {
		p := policy.New().ReadWrite(pick("a", "c", ".")).ReadOnly(pick("a/b", "c/note")).
			Mount("/shown", pick("a/b", "c"), policy.ReadOnly+policy.GrantKind(random.IntN(2))).
			Deny(pick("**/key", "a/key", "a/b")).WithDenyWrite(pick("*/note", "c")).WithAcceptGaps("denied-path-creation", "host-sockets")
		source := cordonc.Source{Policies: []policy.Policy{p}}
		var answers policy.Policy
		for _, file := range files {
			for _, action := range []policy.Action{policy.Reading, policy.Writing} {
				question := policy.Question{Action: action, Subject: policy.Path{Text: file}}
				explanation, err := cordonc.Explain(source, cordonc.ExplainOptions{Question: question})
				if err != nil {
					t.Fatal(err)
				}
				answers.Expect = append(answers.Expect, policy.Expectation{Question: question, Can: explanation.Answer.Verdict == policy.Allow})
			}
		}
		source.Policies = append(source.Policies, answers)
		report, err := cordonc.Test(t.Context(), source, cordonc.TestOptions{Live: true})
		if err != nil || report.Failures().Err() != nil {
			t.Fatal(err, report.Failures())
		}
		for _, outcome := range report.Outcomes {
			if outcome.Live.Skipped != "" {
				t.Errorf("%s was not tried: %s", outcome.Expectation, outcome.Live.Skipped)
			}
			reached[outcome.Live.Reached]++
		}
	}
	if reached[true] == 0 || reached[false] == 0 {
		t.Errorf("the live results all went one way: %v", reached)
	}
}
