package javascript

import (
	"testing"
	"time"

	"github.com/cordonc/cordonc/policy"
)

func TestEveryRateApplies(t *testing.T) {
	var elapsed time.Duration
	r := newRates([]policy.Rate{{Module: "fs", Count: 2, Per: time.Second}, {Module: "fs", Count: 3, Per: time.Minute}},
		func() time.Time { return time.Unix(0, 0).Add(elapsed) })
	for i, step := range []struct {
		module   string
		at, wait int64
	}{
		{"fs", 0, 0}, {"fs", 100, 0}, {"fs", 400, 600}, {"request", 400, 0},
		// A use that was refused has not counted.
		{"fs", 1000, 0}, {"fs", 1000, 59000}, {"fs", 60000, 0},
	} {
		elapsed = time.Duration(step.at) * time.Millisecond
		if over := r.take(step.module); (over != nil) != (step.wait != 0) || over != nil && over.RetryAfter != step.wait {
			t.Errorf("use %d: got %+v, want a wait of %d ms", i, over, step.wait)
		}
	}
}
