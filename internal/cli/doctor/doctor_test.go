package doctor

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/internal/policy/gapname"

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
	checker := backendChecker{t.Context(), c, run.Bwrap}
	proxied := c.policy.WithAllowHosts(c.tcp.Addr().String(), c.otherTCP.Addr().String())
	for _, task := range [][]string{
		{c.binary, makeFile, c.path(writableFile), c.path(writableFile) + "-new"},
		{c.binary, readLater, c.path(readableFile), c.path(lateFile)},
		{c.binary, fetchFrom, c.tcp.Addr().String(), c.otherTCP.Addr().String()},
	} {
		if check := checker.restriction(task[1], proxied, proxied, task...); check != leaked(task[1]) {
			t.Errorf("in an open sandbox: %+v", check)
		}
		if check := checker.restriction(task[1], proxied, probePolicy(c.binary), task...); check != tooStrict(task[1]) {
			t.Errorf("in a sandbox that allows nothing: %+v", check)
		}
	}
	if slices.ContainsFunc(attempts(), func(a attempt) bool { return a.judge("", "").Status == OK }) {
		t.Error("a check passed though its control failed")
	}
}

func TestGapsOfMacOS(t *testing.T) {
	c, err := newCanaries()
	if err != nil {
		t.Fatal(err)
	}
	defer c.remove()
	c.host.OS = host.Darwin
	var got []gapname.Name
	for _, gap := range (backendChecker{t.Context(), c, run.Seatbelt}).gaps() {
		got = append(got, gap.Name)
		if text := gap.Cause + gap.Detail + gap.Remedy; strings.Contains(text, elsewhere) {
			t.Errorf("%s names a sample's path: %s", gap.Name, text)
		}
	}
	if want := []gapname.Name{"memory-limit", "process-limit", "cpu-limit", "tmpfs-on-host", "mount-rename", "listen-beyond-loopback"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
