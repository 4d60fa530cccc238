package cordonc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/cordonc/cordonc/internal/base/reexec"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/probe"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// LiveResult is what came of trying an expectation in a real sandbox.
type LiveResult struct {
	// Reached is true if the command got to the host's own file or network.
	Reached bool
	// Skipped says why nothing was shown, if nothing was.
	Skipped string
}

// experiment is how one expectation is tried. The control runs outside the sandbox, and the attempts inside.
type experiment struct {
	control  probe.Attempt
	attempts []probe.Attempt
	// inconclusive, if set, says why reaching the file shows nothing.
	inconclusive string
}

// try runs one sandbox, and gives each outcome its live result.
func (l launch) try(ctx context.Context, r *policy.Resolved, outcomes []Outcome) error {
	experiments := make([]experiment, len(outcomes))
	var attempts []probe.Attempt
	for i, o := range outcomes {
		var skipped string
		experiments[i], skipped = planExperiment(r, o)
		outcomes[i].Live = &LiveResult{Skipped: skipped}
		attempts = append(attempts, experiments[i].attempts...)
	}
	results, err := l.probe(ctx, r, attempts)
	if err != nil {
		return err
	}
	for i, e := range experiments {
		live, own := outcomes[i].Live, results[:len(e.attempts)]
		if results = results[len(own):]; live.Skipped != "" {
			continue
		}
		if outside := e.control.Try(); outside == "" {
			live.Skipped = "it fails outside the sandbox too"
		} else if live.Reached = slices.Contains(own, outside); live.Reached {
			live.Skipped = e.inconclusive
		}
	}
	return nil
}

func planExperiment(r *policy.Resolved, o Outcome) (e experiment, skipped string) {
	switch {
	case o.Action == policy.Calling:
		return e, "a system call could do harm"
	case !o.IsPath() && (r.Host.OS != host.Linux || r.Network.Proxied() || len(r.Network.LoopbackPorts) > 0):
		return e, "only contacting the host would tell"
	case !o.IsPath():
		// Whose network the command is in shows whether it is open, without a packet being sent.
		e.control = probe.Attempt{Op: probe.Find, Path: "/proc/self/ns/net"}
		e.attempts = []probe.Attempt{e.control}
		return e, ""
	}

	op := map[policy.Action]probe.Op{policy.Reading: probe.Read, policy.Writing: probe.Write, policy.Connecting: probe.Find}[o.Action]
	view, names := r.Follow(o.Answer.Names[0]), slices.Clone(o.Answer.Names)
	if view.Grant != nil && (view.Grant.Kind == policy.FreshProc || view.Grant.Kind == policy.FreshDev) {
		return e, "the sandbox has a file of its own there"
	}
	file := cmp.Or(view.Source, r.Locator()(names[0]))
	if o.Action == policy.Connecting {
		e.inconclusive = "only connecting would tell"
	}
	for {
		if _, err := os.Lstat(file); !host.IsMissing(err) {
			break
		}
		if o.Action != policy.Writing {
			return e, "there is no such file"
		}
		// The nearest directory stands in, unless the answer for it is another one.
		if file = path.Dir(file); !o.Can {
			e.inconclusive = "only creating the file would tell"
		}
		for i := range names {
			names[i] = path.Dir(names[i])
		}
		if o.Can && r.Follow(names[0]).Access < policy.CanWrite || o.Can && r.Follow(names[0]).Private() {
			return e, "only creating the file would tell"
		}
	}
	e.control = probe.Attempt{Op: op, Path: file}
	for _, name := range names {
		e.attempts = append(e.attempts, probe.Attempt{Op: op, Path: name})
	}
	return e, ""
}

// probe makes the attempts in the policy's sandbox. Unlike a command's, it
// shows this program, creates nothing for ensure_dir(), and takes no port of the host.
func (l launch) probe(ctx context.Context, r *policy.Resolved, attempts []probe.Attempt) (results []probe.Result, err error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, err
	}
	l.Policy = r.Policy
	l.Policy.ListenPorts = nil
	l.Policy.Grants = slices.Clone(r.Policy.Grants)
	for i := range l.Policy.Grants {
		for _, p := range []*policy.Path{&l.Policy.Grants[i].Path, &l.Policy.Grants[i].From} {
			p.Optional, p.Ensure = p.Optional || p.Ensure, false
		}
	}
	if view := r.Follow(binary); view.Source != view.Path {
		l.Policy.Grants = append(l.Policy.Grants, policy.Grant{Kind: policy.ReadOnly, Path: policy.Path{Text: binary}, Origin: policy.FromPreset})
	}
	if kind, _ := r.Host.Files.Kind(r.Look(r.WorkingDir).Source); kind == host.Missing {
		l.Policy.WorkingDir = policy.Path{}
	}
	sandbox, problems := l.Resolve(l.command, policy.SearchPatterns)
	if problems.Reaches(diag.Error) {
		return nil, problems
	}

	request, err := json.Marshal(attempts)
	if err != nil {
		return nil, err
	}
	var complaints bytes.Buffer
	cmd := run.CommandContext(ctx, sandbox, binary, string(reexec.FileProbe))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &complaints
	reply, err := cmd.Output()
	if problems, refused := errors.AsType[diag.List](err); refused {
		return nil, problems
	}
	if err == nil {
		err = json.Unmarshal(reply, &results)
	}
	if err != nil || len(results) != len(attempts) {
		return nil, fmt.Errorf("cannot try the expectations in a sandbox: %w\n%s", cmp.Or(err, errors.New("the reply is cut short")), &complaints)
	}
	return results, nil
}
