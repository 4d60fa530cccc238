//go:build linux || darwin

package run

import (
	"errors"
	"strings"
	"sync"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
)

// start turns to the landlock backend if none was named and bwrap does not start.
// Trying bwrap is the only full test of that, and costs nothing where it works.
func start(c *Cmd) (*session, error) {
	if c.Backend != "" || c.Policy.Host.OS != host.Linux {
		return startSession(c)
	}
	attempt := *c
	if c.Approve != nil {
		attempt.Approve = sync.OnceValue(c.Approve)
	}
	var warned sync.Map
	type warning struct {
		at      diag.Range
		message string
	}
	attempt.Warn = func(d diag.Diagnostic) {
		warned.Store(warning{d.At, d.Message}, true)
		c.warn(d)
	}
	var s *session
	err := filterStopsBwrap()
	if err == nil {
		s, err = startSession(&attempt)
	}
	failure, failed := errors.AsType[*SetupError](err)
	if !failed || failure.unusable == "" {
		return s, err
	}
	if obstacle := supervise.FindObstacleOnHost(); obstacle != nil {
		failure.Detail = strings.TrimSpace(failure.Detail + "\nthe landlock backend cannot work either, because " + obstacle.Cause)
		return nil, failure
	}

	cause, _, _ := strings.Cut(failure.unusable, "\n")
	c.warn(diag.Warningf(diag.Range{}, "using the landlock backend: %s", cause))
	second := attempt
	second.Backend, second.Warn = Landlock, func(d diag.Diagnostic) {
		if _, repeated := warned.Load(warning{d.At, d.Message}); !repeated {
			c.warn(d)
		}
	}
	return startSession(&second)
}
