package run

import (
	"sync"

	"github.com/cordonc/cordonc/diag"
)

// refusals tells the user of each refused subject once.
type refusals[Subject comparable] struct {
	warn     func(diag.Diagnostic)
	postpone bool
	// what names the subjects, in the plural.
	what string

	mu        sync.Mutex
	seen      map[Subject]bool
	postponed diag.List
	untold    int
	finished  bool
}

func (r *refusals[Subject]) tell(subject Subject, warning diag.Diagnostic) {
	const mostTold = 20
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished || r.seen[subject] {
		return
	} else if len(r.seen) == mostTold {
		r.untold++
		return
	} else if r.seen == nil {
		r.seen = map[Subject]bool{}
	}
	r.seen[subject] = true
	if r.postpone {
		r.postponed.Add(warning)
	} else {
		r.warn(warning)
	}
}

func (r *refusals[Subject]) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finished = true
	if r.untold > 0 {
		r.postponed.Add(diag.Warningf(diag.Range{}, "refused %d more %s", r.untold, r.what))
	}
	for _, warning := range r.postponed {
		r.warn(warning)
	}
}
