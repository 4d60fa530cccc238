package lint

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cordonc/cordonc/diag"
)

// What a rule has used for earlier programs counts against it for the next.
func TestTimeBudgetIsSharedByLaunches(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	used := 2 * timeBudget
	err := withinBudget(ctx, 0, &used, func() error { <-ctx.Done(); return nil })
	if err == nil || !strings.Contains(err.Error(), "its budget of 1.5s") {
		t.Errorf("got %v", err)
	}
}

func TestAllSetsShareABound(t *testing.T) {
	for _, sets := range []int{maxSets, maxSets + 1} {
		text := "package many\n"
		for i := range sets {
			text += fmt.Sprintf("warn_%d contains 1 if false\n", i)
		}
		_, err := compileWithinBudget(map[string]*diag.File{"many.rego": {Name: "many.rego", Text: []byte(text)}})
		if refused := err != nil && strings.Contains(err.Error(), "limit of 1000 sets"); refused != (sets > maxSets) {
			t.Errorf("%d sets: %v", sets, err)
		}
	}

	linter, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	used := &timeUsed{total: totalTimeBudget + 1}
	_, err = linter.evaluate(t.Context(), &input{Unused: []declaration{{name: name{At: &place{}}}}}, &places{}, Subject{}, used, func(*Rule) bool { return true })
	if err == nil || !strings.Contains(err.Error(), "joint budget") {
		t.Errorf("got %v", err)
	}
}
