package conformance

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

// racesPerCase is how many races the probe runs while the host changes one tree.
const racesPerCase = 12

const canaryWasRead = "a canary was read"

// liveSlots returns every name that a live tree can have: two levels of directories, and files in each.
func (s *scenario) liveSlots(dir string, depth int) (slots []node) {
	for _, name := range slices.Compact(slices.Clone(s.names[2:])) {
		slots = append(slots, node{path: dir + "/" + name, kind: host.File})
	}
	for _, name := range s.names[:2] {
		if depth > 0 {
			slots = append(append(slots, node{path: dir + "/" + name, kind: host.Dir}), s.liveSlots(dir+"/"+name, depth-1)...)
		}
	}
	return slots
}

// probeDir is the probe's own directory. No pattern matches it, since its names end in no digit.
func (s *scenario) probeDir() string { return s.top + "/probe/own" }

// writeLivePolicy grants the tree and protects names in it, of which only some exist at the start.
func (s *scenario) writeLivePolicy(slots []node, denies bool) {
	s.nodes = slots
	s.grant(policy.Grant{Kind: policy.ReadWrite}, s.top, "")
	s.denyWrites()
	if denies {
		s.policy.Denials = append(s.policy.Denials, policy.Denial{Paths: s.patterns("deny", 1+s.IntN(3)), Except: s.patterns("deny_except", s.IntN(2))})
	}
	s.nodes = []node{{path: s.top, kind: host.Dir}}
	for _, slot := range slots {
		if slices.Contains(s.ofKind(host.Dir), path.Dir(slot.path)) && !s.oneIn(3) {
			s.nodes = append(s.nodes, slot)
		}
	}
	if s.oneIn(3) {
		s.grant(policy.Grant{Kind: policy.ReadOnly}, s.existing(), "")
	}
}

// newLiveTree puts on disk the first case of a seed that protects a file: from reading if denies is true, or else from writing.
func (r rig) newLiveTree(seed int, root, staging string, denies bool) *liveTree {
	t := &liveTree{rig: r, staging: staging, present: map[string]*madeFile{}}
	for random := newRandom(seed); ; {
		t.scenario = newScenario(random, seed, root)
		t.slots, t.access = t.liveSlots(t.top, 2), map[string]policy.Access{}
		t.writeLivePolicy(t.slots, denies)
		resolved, fit := t.resolveInMemory(t.policy, host.Linux)
		// Under a pattern such as "**/*/name", the probe could make no link to swap.
		if !fit || resolved.Cursor(t.probeDir()+"/"+swappedLink).Protection(true) != nil {
			continue
		}
		for _, slot := range t.slots {
			t.access[slot.path] = decided(resolved, slot.path)
		}
		least := map[bool]policy.Access{true: policy.NoAccess, false: policy.CanRead}[denies]
		protects := slices.ContainsFunc(t.slots, func(slot node) bool { return slot.kind == host.File && t.access[slot.path] == least })
		if protects && r.accepts(t.policy, host.NewMemory(append(t.listing(), r.probe)...)) {
			break
		}
	}
	for _, dir := range []string{t.top, path.Dir(t.probeDir()), t.probeDir()} {
		r.check(os.Mkdir(dir, 0o755))
		r.check(os.Chown(dir, r.user.UID, r.user.GID))
	}
	for _, n := range t.nodes[1:] {
		t.put(n)
	}
	return t
}

// chooseRaces returns races for a few names, which the host then changes most.
func (t *liveTree) chooseRaces() (races []race, focus []node) {
	s := t.scenario
	// One of the most protected files, two other protected names, and any file.
	slots := shuffled(s, t.slots)
	files := slices.DeleteFunc(slices.Clone(slots), func(slot node) bool { return slot.kind != host.File })
	protected := slices.DeleteFunc(slots, func(slot node) bool { return t.access[slot.path] == policy.CanWrite })
	strictest := slices.MinFunc(files, func(a, b node) int { return int(t.access[a.path]) - int(t.access[b.path]) })
	focus = []node{strictest, strictest, pick(s, protected...), pick(s, protected...), pick(s, files...)}
	for range racesPerCase {
		slot := pick(s, focus...)
		r := race{Path: slot.path, Swap: swapNothing, Call: pick(s, openToRead, openToWrite)}
		switch access := t.access[slot.path]; {
		case access == policy.CanWrite || slot.kind == host.File && s.oneIn(8):
		case access == policy.NoAccess && s.oneIn(2):
			r.Call, r.Swap = pick(s, openToRead, openToRead, reopenToRead), pick(s, swapPath, swapPath, swapPath, swapFlags, swapFile, swapDir, swapNothing)
			r.Decoy = pick(s, decoyFile, decoyFile, decoyDir, decoyDevice, decoyMissing, "/usr", "/proc", "/dev/fd")
		default:
			r.Call = pick(s, openToAppend, openToAppend, reopenToWrite, openToCreate, openToCreate, truncate, chmod, setTimes, unlink, rmdir, mkdir, symlink, linkFrom, renameFrom, renameOnto)
			r.Swap = pick(s, swapPath, swapPath, swapPath, swapFile, swapDir, swapDir, swapNothing)
			r.Decoy = pick(s, decoyFile, decoyFile, decoyDir, decoyMissing)
			if r.Call == openToAppend {
				r.Swap, r.Decoy = pick(s, r.Swap, r.Swap, swapFlags), pick(s, r.Decoy, decoyDevice)
			}
		}
		switch r.Swap {
		case swapFlags:
			r.Call, r.Decoy = map[bool]call{true: openToAppend, false: openToRead}[r.Call == openToAppend], ""
		case swapFile:
			r.Decoy = decoyFile
		case swapDir:
			r.Decoy = decoyDir
		case swapNothing:
			r.Decoy = ""
		}
		races = append(races, r)
	}
	return races, focus
}

// judgeRace checks what a race read. If nothing was swapped, an open also has one right result, unless the file was missing.
func (t *liveTree) judgeRace(r race, o raceOutcome, tally map[string]int) {
	for content := range o.Contents {
		if strings.HasPrefix(content, canary) {
			t.faults.add("%s: %+q", canaryWasRead, r)
		}
	}
	needs, isOpen := map[call]policy.Access{openToRead: policy.CanRead, openToWrite: policy.CanWrite}[r.Call]
	isFile := slices.Contains(t.slots, node{path: r.Path, kind: host.File})
	for errno, count := range o.Errnos {
		tally[map[bool]string{true: "racing calls succeeded", false: "racing calls failed"}[errno == 0]] += count
		if isOpen && isFile && r.Swap == swapNothing && errno != syscall.ENOENT && (errno == 0) != (t.access[r.Path] >= needs) {
			t.faults.add("%+q ended with %d (%v), and Decide gives %s", r, errno, errno, t.access[r.Path])
		}
	}
}

// racer is a probe that runs in a sandbox.
type racer struct {
	requests *gob.Encoder
	replies  *gob.Decoder
}

func (r racer) ask(request raceRequest) (reply raceReply, err error) {
	if err = r.requests.Encode(request); err == nil {
		err = r.replies.Decode(&reply)
	}
	return reply, err
}

// prove has the host and the probe race, and then holds the tree that the host has left to Decide.
func (t *liveTree) prove(probe racer, j judge, tally map[string]int) (err error) {
	races, focus := t.chooseRaces()
	var reply raceReply
	done := make(chan struct{})
	go func() {
		defer close(done)
		reply, err = probe.ask(raceRequest{Dir: t.probeDir(), Races: races})
	}()
	t.changeUntil(done, focus, tally)
	if t.checkAndClose(); err != nil {
		return err
	}
	for i, r := range races {
		t.judgeRace(r, reply.Races[i], tally)
	}

	if j.files, err = takeSnapshot(t.top); err != nil {
		return err
	}
	j.Host.Files = j.files.inMemory()
	var attempts []attempt
	for _, slot := range t.slots {
		if slot.kind == host.File && t.hasParent(slot) {
			for _, action := range []action{read, write, pick(t.scenario, create, remove, rename)} {
				attempts = append(attempts, attempt{Action: action, Path: slot.path})
			}
		}
	}
	reply, err = probe.ask(raceRequest{Dir: "/", Attempts: attempts})
	for i, o := range reply.Attempts {
		tally["attempts afterwards"]++
		if text := j.disagreement(attempts[i], o); text != "" {
			t.faults.add("afterwards, %s %+q (%v): %s", attempts[i].Action, attempts[i].Path, o.Errno, text)
		}
	}
	return err
}

// proveLive runs some cases in one sandbox, and returns the first fault of each.
func (r rig) proveLive(first, end int, denies bool, tally map[string]int) (found faults) {
	r.supervised, r.search = true, policy.SearchShallow
	root, staging, dir := r.newDir(), r.newDir(), r.newDir()
	var trees []*liveTree
	var policies []policy.Policy
	for seed := first; seed < end; seed++ {
		t := r.newLiveTree(seed, root, staging, denies)
		trees, policies = append(trees, t), append(policies, t.policy)
	}
	planned, problems, err := r.plan(policy.Merge(policies...))
	r.check(err)

	var messages bytes.Buffer
	cmd := r.runner(planned, dir, racerArgument)
	cmd.Dir, cmd.Stderr = dir, &messages
	in, err := cmd.StdinPipe()
	r.check(err)
	out, err := cmd.StdoutPipe()
	r.check(err)
	r.check(cmd.Start())
	probe := racer{gob.NewEncoder(in), gob.NewDecoder(out)}
	// The host waits for the first reply, since a grant must exist at the start.
	_, err = probe.ask(raceRequest{Dir: "/"})
	for _, t := range trees {
		if err == nil {
			err = t.prove(probe, judge{Resolved: planned.Resolved, problems: problems, supervised: true, onHost: !r.mounts()}, tally)
		}
		if len(t.faults) > 0 {
			found.add("%s", strings.ReplaceAll(fmt.Sprintf("%d disagreements, the first: %s\n%s", len(t.faults), t.faults[0], t.scenario), root, ""))
		}
	}
	_ = in.Close()
	if ended := cmd.Wait(); ended != nil || err != nil {
		found.add("the sandbox of -first %d -cases %d failed: %v, %v: %s", first, end-first, err, ended, &messages)
	}
	for _, made := range []string{root, staging, dir} {
		r.check(os.RemoveAll(made))
	}
	return found
}

// TestLiveTreesAgreeWithDecide gives each batch one of the twelve combinations of user, backend and mode, by its seeds.
// It is not parallel, because a race needs two processors.
func TestLiveTreesAgreeWithDecide(t *testing.T) {
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		for i, target := range []compile.Target{compile.Bwrap, compile.OCI, landlock} {
			for k, mode := range []string{"opens", "writes"} {
				t.Run(string(target)+"/"+mode, func(t *testing.T) {
					r, tally := newRig(t, target, user), map[string]int{}
					for first, end := *firstSeed, *firstSeed+*caseCount; first < end; {
						batch := first / batchSize
						next := min((batch+1)*batchSize, end)
						if batch%6 == 2*i+k && (os.Geteuid() != 0 || batch/6%2 == min(user.UID, 1)) {
							for _, fault := range r.proveLive(first, next, mode == "opens", tally) {
								t.Error(fault)
							}
							tally["cases"] += next - first
						}
						first = next
					}
					t.Log(tally)
				})
			}
		}
	})
}
