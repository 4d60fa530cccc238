package doctor

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/cordonc/cordonc/internal/base/reexec"

	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// A sandbox that is opened on purpose has to fail the checks.
func TestEveryCanaryNoticesALeak(t *testing.T) {
	testenv.Tool(t, "bwrap")
	c, err := newCanaries()
	if err != nil {
		t.Fatal(err)
	}
	defer c.remove()
	open := policy.New().ReadOnly(c.binary).ReadWrite(c.dir).Sockets(filepath.Join(c.dir, socketFile)).
		WithAllowNetwork(true).WithAcceptGaps("abstract-sockets").WithPassEnv(canaryVariable).WithEnv(string(reexec.DoctorProbe), "1")
	inside, err := backendChecker{t.Context(), c, run.Bwrap}.output(open, c.probe()...)
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range attempts() {
		if check := a.judge(c.outside, inside); (check.Status == OK) != a.allowed {
			t.Errorf("in an open sandbox: %+v", check)
		}
	}
	if slices.ContainsFunc(attempts(), func(a attempt) bool { return a.judge("", "").Status == OK }) {
		t.Error("a check passed though its control failed")
	}
}
