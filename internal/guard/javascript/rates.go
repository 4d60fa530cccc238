package javascript

import (
	"fmt"
	"time"

	"github.com/cordonc/cordonc/internal/guard/javascript/service"
	"github.com/cordonc/cordonc/policy"
)

// rates counts uses in fixed periods. A period starts at the first use after the last one ended.
type rates struct {
	periods []period
	now     func() time.Time
}

type period struct {
	policy.Rate
	ends time.Time
	used policy.Count
}

func newRates(written []policy.Rate, now func() time.Time) *rates {
	r := &rates{now: now}
	for _, rate := range written {
		r.periods = append(r.periods, period{Rate: rate})
	}
	return r
}

// take counts one use, or says how long it is until every rate would allow it.
func (r *rates) take(module string) *service.Error {
	now := r.now()
	var full *period
	for i := range r.periods {
		p := &r.periods[i]
		if p.Module == module && now.Before(p.ends) && p.used >= p.Count && (full == nil || p.ends.After(full.ends)) {
			full = p
		}
	}
	if full != nil {
		wait := (full.ends.Sub(now) + time.Millisecond - 1).Truncate(time.Millisecond)
		message := fmt.Sprintf("over the rate of %s; try again in %v", full.Rate, wait)
		return &service.Error{Code: "ERATE", Message: message, RetryAfter: wait.Milliseconds()}
	}
	for i := range r.periods {
		if p := &r.periods[i]; p.Module == module {
			if !now.Before(p.ends) {
				p.ends, p.used = now.Add(p.Per), 0
			}
			p.used++
		}
	}
	return nil
}
