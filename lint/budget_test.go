package lint

import (
	"context"
	"strings"
	"testing"
	"time"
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
