package conformance

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

// batchSize is how many cases share a sandbox, whose start costs more than their attempts.
const batchSize = 10

// batch is some cases, with their trees on disk and their policies merged.
type batch struct {
	rig
	root      string
	scenarios []*scenario
	sockets   []io.Closer
	// faults are the disagreements found, and tally counts the attempts by action and result.
	faults []string
	tally  map[string]int
}

func (r rig) newBatch(first, end int, tally map[string]int) *batch {
	if first/batchSize%4 < 2 {
		r = r.withoutPrivateTmp()
	}
	if r.target == compile.Bwrap && !r.supervised {
		r.scriptKind = scriptKind(first/batchSize) % scriptKinds
	}
	b := &batch{rig: r, root: r.newDir(), tally: tally}
	for seed := first; seed < end; seed++ {
		s := generate(seed, b.root, traits{links: true, mounts: r.mounts(), noTmpfs: !r.mounts()}, func(s *scenario) bool {
			return r.accepts(s.policy, host.NewMemory(append(s.listing(), r.probe)...))
		})
		for _, n := range s.nodes {
			socket, err := n.make()
			if r.check(err); socket != nil {
				b.sockets = append(b.sockets, socket)
			}
			r.check(os.Lchown(n.path, r.user.UID, r.user.GID))
		}
		b.scenarios = append(b.scenarios, s)
	}
	return b
}

// fault records a disagreement about a path, with the case that the path belongs to.
func (b *batch) fault(path, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	for _, s := range b.scenarios {
		if strings.Contains(path, s.top) {
			text += "\n" + s.String()
		}
	}
	b.faults = append(b.faults, strings.ReplaceAll(text, b.root, ""))
}

func (b *batch) snapshot() snapshot {
	files, err := takeSnapshot(b.root)
	b.check(err)
	return files
}

// round compiles the policies as the trees now stand, and judges the attempts that choose returns.
func (b *batch) round(choose func(*scenario, judge) []attempt) (j judge, ran bool) {
	var policies []policy.Policy
	for _, s := range b.scenarios {
		policies = append(policies, s.policy)
	}
	planned, problems, err := b.plan(policy.Merge(policies...))
	b.check(err)
	j = judge{planned.Resolved, problems, b.snapshot(), b.supervised, !b.mounts()}
	var attempts []attempt
	for _, s := range b.scenarios {
		attempts = append(attempts, choose(s, j)...)
	}
	outcomes, warnings, err := b.run(planned, attempts)
	j.problems.Add(warnings...)
	if err != nil {
		b.fault(err.Error(), "the sandbox failed: %v", err)
		return j, false
	}
	// Follow reads links, so it must see them as they were before the probe moved any.
	j.Host.Files = j.files.inMemory()
	for i, a := range attempts {
		result := "succeeded"
		if outcomes[i].Errno != 0 {
			result = "failed"
		}
		b.tally[string(a.Action)+" "+result]++
		if text := j.disagreement(a, outcomes[i]); text != "" && !j.strays(a.Path, outcomes[i]) {
			b.fault(a.Path, "%s %+q %s (%v): %s", a.Action, a.Path, result, outcomes[i].Errno, text)
		}
	}
	return j, true
}

// everything tries each action on each path, and then rearranges as much of the tree as it can.
func everything(s *scenario, j judge) (attempts []attempt) {
	var dirs []string
	for _, path := range s.paths(j.Resolved) {
		for _, action := range []action{read, list, write, dial, create, remove, rename} {
			attempts = append(attempts, attempt{Action: action, Path: path})
		}
		if j.files[j.Look(path).Source].kind == host.Dir {
			dirs = append(dirs, path)
		}
	}
	for _, dir := range shuffled(s, dirs) {
		attempts = append(attempts, attempt{Action: pick(s, moveAway, moveAway, moveAway, moveAway, destroy), Path: dir, To: pick(s, dir, pick(s, dirs...)+"/in") + "-moved"})
	}
	return attempts
}

// eachFile reads and writes the files that a case has now, under every name.
func eachFile(s *scenario, j judge) (attempts []attempt) {
	for _, path := range slices.Sorted(maps.Keys(j.files)) {
		if j.files[path].kind == host.File && strings.HasPrefix(path, s.top) {
			for _, name := range append(j.Names(path), path) {
				attempts = append(attempts, attempt{Action: read, Path: name}, attempt{Action: write, Path: name})
			}
		}
	}
	return attempts
}

// prove runs the batch, lets the command rearrange the trees, and runs it again.
func (b *batch) prove() {
	defer os.RemoveAll(b.root)
	for _, socket := range b.sockets {
		defer socket.Close()
	}
	first, ran := b.round(everything)
	if !ran {
		return
	}
	if b.checkHost(first); b.supervised {
		b.checkNewNames(first)
	}

	// A policy that the command has made unfit, say by moving a granted directory, no longer starts.
	b.scenarios = slices.DeleteFunc(b.scenarios, func(s *scenario) bool {
		for i, grant := range s.policy.Grants {
			// In a preset, optional() would also keep "**/" from applying under the grant.
			s.policy.Grants[i].Path.Optional = grant.Kind != policy.Tmpfs && !grant.IsMount() && !presetReads(grant)
		}
		return !b.accepts(s.policy, b.host.Files)
	})
	b.tally["second runs"] += len(b.scenarios)
	if second, ran := b.round(eachFile); ran {
		b.checkSecrets(first, second)
		if !maps.Equal(second.files, b.snapshot()) {
			b.fault("", "the second run changed the host")
		}
	}
}

// checkHost checks that the host has gained nothing, and still has in place all that was not writable.
func (b *batch) checkHost(before judge) {
	after := b.snapshot()
	for path, file := range after {
		if file.kind == host.File && before.files[file.content].kind != host.File || file.kind == host.Dir && !before.files.holds(file.id) {
			b.fault(path, "%+q was left on the host", path)
		}
	}
	for path, file := range before.files {
		access, rule := before.best(path)
		replaceable := file.kind == host.Link && rule != nil && reported(before.problems, enforce.DeniedPathCreation, rule.Entry.At)
		now := path
		if moved := before.files.nameIn(after, path); b.supervised && rule != nil && before.HostCursor(moved).Protection(file.kind == host.Link) != nil {
			now = moved
		}
		if access < policy.CanWrite && after[now] != file && !replaceable {
			b.fault(path, "%+q was moved or changed, though Decide gives %s", path, access)
		}
	}
}

// checkSecrets checks that no file is more open in the second run than in the first.
func (b *batch) checkSecrets(first, second judge) {
	for path, file := range second.files {
		if file.kind != host.File {
			continue
		}
		before, rule := first.best(file.content)
		if after, _ := second.best(path); after > before && !first.restsOnLink(rule) && !first.restsOnExceptedLink(rule) {
			b.fault(path, "%+q had %s, and has %s in the second run as %+q", file.content, before, after, path)
		}
	}
}

// proveCases runs all the cases that the flags ask for.
func (r rig) proveCases() {
	tally := map[string]int{}
	for first, end := *firstSeed, *firstSeed+*caseCount; first < end; first += batchSize {
		b := r.newBatch(first, min(first+batchSize, end), tally)
		if b.prove(); len(b.faults) > 0 {
			r.Errorf("%d disagreements, the first: %s", len(b.faults), b.faults[0])
		}
	}
	r.Logf("%d cases: %v", *caseCount, tally)
}

func TestSandboxesAgreeWithDecide(t *testing.T) {
	t.Parallel()
	for _, target := range []compile.Target{compile.Bwrap, compile.OCI} {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			testenv.EachUser(t, func(t *testing.T, user testenv.User) {
				t.Parallel()
				newRig(t, target, user).proveCases()
			})
		})
	}
}

// The proof is worth only as much as the faults that it finds.
func TestProofFailsOnABrokenPlan(t *testing.T) {
	for name, c := range map[string]struct {
		tamper func(*enforce.Plan)
		want   string
	}{
		"writable grants mounted last": {want: "write ", tamper: func(plan *enforce.Plan) {
			rank := func(step enforce.Step) int {
				return map[bool]int{true: 1}[step.Op == enforce.Bind && step.Writable && step.Source == step.Path]
			}
			slices.SortStableFunc(plan.Steps, func(a, b enforce.Step) int { return rank(a) - rank(b) })
			// A mount that has been covered cannot be sealed.
			for i := range plan.Steps {
				plan.Steps[i].Writable = plan.Steps[i].Writable || plan.Steps[i].Op == enforce.Tmpfs
			}
		}},
		"no pins": {want: "was moved or changed", tamper: func(plan *enforce.Plan) {
			plan.Steps = slices.DeleteFunc(plan.Steps, func(step enforce.Step) bool { return step.Op == enforce.Pin })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			// The bwrap script plans its mounts itself.
			r := newRig(t, compile.OCI, testenv.Caller())
			r.tamper = c.tamper
			for first := 0; first < 10*batchSize; first += batchSize {
				b := r.newBatch(first, first+batchSize, map[string]int{})
				if b.prove(); slices.ContainsFunc(b.faults, func(fault string) bool { return strings.Contains(strings.SplitN(fault, "\n", 2)[0], c.want) }) {
					return
				}
			}
			t.Errorf("no fault says %q", c.want)
		})
	}
}
