package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// runnerArgument makes the test binary run the probe through package run, as the file runRequest says.
const runnerArgument, runRequest = "conformance-runner", "request.json"

type request struct {
	Policy, Baseline policy.Policy
	Backend          run.Backend
	// Argument says which probe to run.
	Argument string
}

func actAsRunner() {
	var r request
	text, err := os.ReadFile(runRequest)
	must(err)
	must(json.Unmarshal(text, &r))
	machine, err := host.Local()
	must(err)
	machine.Cwd, machine.Home = "/", "/nonexistent"
	resolved, _ := policy.Resolve(r.Policy, machine, policy.ResolveOptions{Baseline: r.Baseline})
	cmd := run.Command(resolved, os.Args[0], r.Argument)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Backend = os.Stdin, os.Stdout, os.Stderr, r.Backend
	err = cmd.Run()
	fmt.Fprint(os.Stderr, run.Explain(err).Text(diag.Plain))
	os.Exit(run.Status(err))
}

func (r rig) runner(planned *enforce.Plan, dir, argument string) *exec.Cmd {
	text, err := json.Marshal(request{planned.Policy, r.baseline, run.Backend(r.target), argument})
	r.check(err)
	r.check(os.WriteFile(path.Join(dir, runRequest), text, 0o644))
	return r.user.Command(r.probe, runnerArgument)
}

// withoutExcuses drops the gap that a supervised run closes.
func withoutExcuses(problems diag.List) diag.List {
	return slices.DeleteFunc(problems, enforce.DeniedPathCreation.Matches)
}

// supervisorRefuses reports whether removing or renaming a file touches a name that a rule covers or leads through.
func (j judge) supervisorRefuses(a attempt, hostPath string) bool {
	return j.supervised && a.Action != create && slices.ContainsFunc(slices.Collect(maps.Keys(j.files)), func(file string) bool {
		isLink := j.files[file].kind == host.Link
		return paths.Within(file, hostPath) && (j.HostCursor(file).Protection(isLink) != nil ||
			a.Action == rename && j.HostCursor(paths.Rebase(file, hostPath, hostPath+"~")).Protection(isLink) != nil)
	})
}

// checkNewNames checks that moving directories about has put no file under a protected name.
func (b *batch) checkNewNames(before judge) {
	for name, file := range b.snapshot() {
		if _, existed := before.files[name]; !existed && before.HostCursor(name).Protection(file.kind == host.Link) != nil {
			b.fault(name, "%+q was made, though a rule covers it", name)
		}
	}
}

func TestSupervisedRunsAgreeWithDecide(t *testing.T) {
	t.Parallel()
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		r, tally := newRig(t, compile.Bwrap, user), map[string]int{}
		r.supervised = true
		// Each user takes a different quarter of the seeds.
		start := *firstSeed + min(user.UID, 1)**caseCount/4
		for first, end := start, start+max(*caseCount/4, 1); first < end; first += batchSize {
			b := r.newBatch(first, min(first+batchSize, end), tally)
			if b.prove(); len(b.faults) > 0 {
				t.Errorf("%d disagreements, the first: %s", len(b.faults), b.faults[0])
			}
		}
		t.Log(tally)
	})
}
