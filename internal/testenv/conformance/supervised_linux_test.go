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
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// runnerArgument makes the test binary run the probe through package run, as the file runRequest says.
const runnerArgument, runRequest = "conformance-runner", "request.json"

type request struct {
	Policy, Baseline policy.Policy
	Backend          run.Backend
	Search           policy.Search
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
	resolved, _ := policy.Resolve(r.Policy, machine, policy.ResolveOptions{Baseline: r.Baseline, Search: r.Search})
	cmd := run.Command(resolved, os.Args[0], r.Argument)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Backend = os.Stdin, os.Stdout, os.Stderr, r.Backend
	err = cmd.Run()
	fmt.Fprint(os.Stderr, run.Explain(err).Text(diag.Plain))
	os.Exit(run.Status(err))
}

func (r rig) runner(planned *enforce.Plan, dir, argument string) *exec.Cmd {
	if landlock := inner.KernelLandlock(); !landlock.SupportsSupervisor() {
		testenv.Unavailable(r, "%s", landlock.Lack("5.19"))
	}
	text, err := json.Marshal(request{planned.Policy, r.baseline, run.Backend(r.target), r.search, argument})
	r.check(err)
	r.check(os.WriteFile(path.Join(dir, runRequest), text, 0o644))
	return r.user.Command(r.probe, runnerArgument)
}

// landlock is the target of a rig for that backend, which only run has.
const landlock = compile.Target(run.Landlock)

func (r rig) mounts() bool { return r.target != landlock }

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

// enteredOverHiddenLink reports whether the probe changed directory over a link in a denied directory, which no
// supervisor is asked about, and then did there what Decide allows under the directory's own name.
func (j judge) enteredOverHiddenLink(a attempt, o outcome) bool {
	if !j.supervised || a.Action == list || o.Dir == (fileID{}) || j.files[j.Follow(path.Dir(a.Path)).Source].kind != host.Link {
		return false
	}
	for dir, file := range j.files {
		if file.id == o.Dir {
			access, _ := j.best(path.Join(dir, path.Base(a.Path)))
			return access == policy.CanWrite
		}
	}
	return true // scratch space
}

// changesProtection reports whether a rename moves a protected file itself, or changes the protection of one below it.
func (j judge) changesProtection(hostPath string) bool {
	effect := func(name string, isLink bool) policy.Effect {
		if rule := j.HostCursor(name).Protection(isLink); rule != nil {
			return rule.Effect
		}
		return policy.EffectExcept
	}
	for name, file := range j.files {
		if paths.Within(name, hostPath) {
			before, after := effect(name, file.kind == host.Link), effect(paths.Rebase(name, hostPath, hostPath+"~"), file.kind == host.Link)
			if before != after || name == hostPath && before != policy.EffectExcept {
				return true
			}
		}
	}
	return false
}

// checkNewNames checks that moving directories about has put no file under a protected name that did not have one.
func (b *batch) checkNewNames(before judge) {
	after := b.snapshot()
	for name, file := range after {
		former := after.nameIn(before.files, name)
		protected := func(name string) bool { return before.HostCursor(name).Protection(file.kind == host.Link) != nil }
		if _, existed := before.files[former]; protected(name) && (!existed || !protected(former)) {
			b.fault(name, "%+q was made, though a rule covers it", name)
		}
	}
}

func TestSupervisedRunsAgreeWithDecide(t *testing.T) { proveRuns(t, compile.Bwrap) }

func TestLandlockRunsAgreeWithDecide(t *testing.T) { proveRuns(t, landlock) }

func proveRuns(t *testing.T, target compile.Target) {
	t.Parallel()
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		r, tally := newRig(t, target, user), map[string]int{}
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
