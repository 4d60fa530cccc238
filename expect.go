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

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/parallel"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/internal/probe"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// TestOptions are the choices of [Test].
type TestOptions struct {
	// Live also tries the expectations in a real sandbox, as far as that
	// can be done without changing a file or contacting anything.
	Live bool
	// OnlyFailureHints leaves out the hint of an expected refusal, which takes longer to find than the answer.
	OnlyFailureHints bool
}

// Outcome is the result of checking one expectation for one platform and program.
type Outcome struct {
	// File is the policy that was tested.
	File string
	policy.Expectation
	Answer Answer
	// When names the platform if it is not this one, and the program if there is one.
	When policy.Condition
	// Live is what a real sandbox did, if it was asked for.
	Live *LiveResult
}

// Passed reports whether the policy, and any real sandbox, did as expected.
func (o Outcome) Passed() bool {
	return o.isMet() && (o.Live == nil || o.Live.Skipped != "" || o.Live.Reached == o.Can)
}

// failure describes an outcome that has not passed.
func (o Outcome) failure() diag.Diagnostic {
	verb := map[policy.Action]string{policy.Reading: "read", policy.Writing: "write", policy.Connecting: "connect to", policy.Requesting: "request", policy.Calling: "call"}[o.Action]
	actual := "can"
	if o.Can {
		actual = "cannot"
	}
	d := diag.Errorf(o.Subject.At, "%s: the command %s %s %s%s",
		o.Label, actual, verb, o.Subject.Text, where(o.When.Platform, o.When.Program))
	d.Code, d.Detail, d.Hint = "expect", o.Answer.Reason, o.Answer.Hint
	if o.isMet() {
		d.Detail, d.Hint = "that is what the real sandbox did, though the policy says otherwise: "+d.Detail, "run cordonc doctor"
	}
	for _, at := range o.Answer.By {
		d = d.WithRelated(at, "decided here"+route(o.Answer.Through[at]))
	}
	if o.Subject.At.Filename() != o.File && o.File != "" {
		d.Message += ", under " + o.File
	}
	return d
}

// TestReport is what [Test] finds.
type TestReport struct {
	Outcomes []Outcome
	// RuleTests are the results of the *_test.rego files in the directories of rules.
	RuleTests []lint.TestResult
	// Problems are those of the policies that could not be tested, and any warnings.
	Problems diag.List
}

// Failures returns the problems, and an error for each outcome and test of a rule that has not passed.
func (r TestReport) Failures() diag.List {
	all := slices.Clone(r.Problems)
	// What fails for any program is not repeated for each.
	general := map[policy.Expectation]string{}
	for _, o := range r.Outcomes {
		if file, failed := general[o.Expectation]; o.Passed() || failed && file == o.File {
			continue
		}
		if all.Add(o.failure()); o.When == (policy.Condition{}) {
			general[o.Expectation] = o.File
		}
	}
	for _, test := range r.RuleTests {
		if test.Failure != nil {
			all.Add(*test.Failure)
		}
	}
	return all.Sorted()
}

// Test checks the expect blocks of each of source.Files on its own, with the rest of source.
// An expectation has to be true on each platform and for each program that its block applies to.
// It also runs the tests of the lint rules that judge those files.
func Test(ctx context.Context, source Source, options TestOptions) (report TestReport, err error) {
	b, err := newBatch(source.Vars)
	if err != nil {
		return report, err
	}
	if b.traceUses, source.common = true, b.common; options.Live {
		b.local.Files = host.Disk() // A sandbox needs the files as they are when it starts.
	}
	count := max(len(source.Files), 1)
	reports, errs := make([]TestReport, count), make([]error, count)
	parallel.Each("testing", count, func(i int) {
		one := source
		one.Files = source.Files[i:min(i+1, len(source.Files))]
		var loaded *Loaded
		if loaded, errs[i] = b.load(one, false); errs[i] == nil {
			errs[i] = reports[i].test(ctx, loaded, options)
		}
	})
	for i, one := range reports {
		report.Outcomes, report.Problems = append(report.Outcomes, one.Outcomes...), append(report.Problems, one.Problems...)
		if problems, refused := errors.AsType[diag.List](errs[i]); refused {
			report.Problems.Add(problems...)
		} else if errs[i] != nil {
			return report, errs[i]
		}
	}
	if err := report.testRules(ctx, source); err != nil {
		return report, err
	}
	return report, b.finish()
}

func (r *TestReport) test(ctx context.Context, loaded *Loaded, options TestOptions) error {
	r.Problems.Add(loaded.Warnings...)
	expects := func(p policy.Policy) bool {
		return len(p.Expect) > 0 || slices.ContainsFunc(p.Branches, func(b policy.Branch) bool { return len(b.Body.Expect) > 0 })
	}
	if !expects(loaded.Policy) {
		return nil
	} else if err := loaded.checkPrograms(); err != nil {
		return err
	}
	loaded.protectSettings()
	launches, budget := loaded.launches(), launchBudget{}
	onLinux := slices.ContainsFunc(launches, func(l launch) bool { return l.Host.OS == host.Linux })
	for _, here := range launches {
		if !expects(here.Policy) {
			continue
		}
		if len(launches) > freeLaunches {
			here.Host.Files = listingFS{here.Host.Files, &budget.listed}
		}
		resolved, problems := here.Resolve(here.command, policy.SearchShallow)
		if problems.Add(budget.spend(resolved, here.Policy.Branches)...); problems.Reaches(diag.Error) {
			return problems
		}
		outcome := Outcome{When: policy.Condition{Program: resolved.Program}}
		if len(loaded.source.Files) > 0 {
			outcome.File = loaded.source.Files[0]
		}
		if here.Host.OS != loaded.Host.OS {
			outcome.When.Platform = here.Host.OS
		}
		first := len(r.Outcomes)
		for _, outcome.Expectation = range resolved.Policy.Expect {
			if outcome.Action == policy.Calling && onLinux && here.Host.OS != host.Linux {
				continue
			}
			if outcome.Answer, problems = here.answer(resolved, outcome.Question); problems.Reaches(diag.Error) {
				return problems
			}
			if !options.OnlyFailureHints || !outcome.isMet() {
				here.addHint(resolved, &outcome.Answer)
			}
			r.Outcomes = append(r.Outcomes, outcome)
		}
		if options.Live && outcome.When.Platform == "" && len(r.Outcomes) > first {
			if err := here.try(ctx, resolved, r.Outcomes[first:]); err != nil {
				return err
			}
		}
		for i := first; i < len(r.Outcomes); i++ {
			o := &r.Outcomes[i]
			o.Answer = o.Answer.masked(loaded.loader.Mask())
			o.Subject = o.Answer.Subject
		}
	}
	return nil
}

// route is a remark on the use blocks that lead to a place, or nothing if it is in the policy's own file.
func route(uses []diag.Range) (remark string) {
	separator := ", used from "
	for _, use := range uses {
		remark, separator = remark+separator+use.String(), ", "
	}
	return remark
}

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
	results, backend, err := l.probe(ctx, r, attempts)
	if err != nil {
		return err
	}
	for i, e := range experiments {
		live, own := outcomes[i].Live, results[:len(e.attempts)]
		if results = results[len(own):]; live.Skipped != "" {
			continue
		}
		if !outcomes[i].IsPath() && backend == run.Landlock {
			live.Skipped = "only contacting the host would tell"
		} else if outside := e.control.Try(); outside == "" {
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
		if _, err := os.Lstat(file); !paths.IsMissing(err) {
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
// shows this program, creates nothing for ensure_dir(), takes no port of the host, and needs no credential.
func (l launch) probe(ctx context.Context, r *policy.Resolved, attempts []probe.Attempt) (results []probe.Result, backend run.Backend, err error) {
	binary, err := os.Executable()
	if err != nil {
		return nil, "", err
	}
	l.Policy = r.Policy
	l.Policy.ListenPorts, l.Policy.PublishPorts = nil, nil
	l.Policy.Endpoints = slices.Clone(r.Policy.Endpoints)
	for i := range l.Policy.Endpoints {
		l.Policy.Endpoints[i].Credentials = nil
	}
	l.Policy.UnsetEnv = slices.Concat(r.Policy.UnsetEnv, r.Policy.CredentialVariables())
	l.Policy.Grants = slices.Clone(r.Policy.Grants)
	for i := range l.Policy.Grants {
		for _, p := range []*policy.Path{&l.Policy.Grants[i].Path, &l.Policy.Grants[i].From} {
			p.Optional, p.Ensure, p.Seed = p.Optional || p.Ensure, false, policy.SeedFile{}
		}
	}
	if view := r.Follow(binary); view.Source != view.Path {
		l.Policy.Grants = append(l.Policy.Grants, policy.Grant{Kind: policy.ReadOnly, Path: policy.Path{Text: binary}, Origin: policy.FromPreset})
	}
	if kind, _ := r.Host.Files.Kind(r.Look(r.WorkingDir).Source); kind == host.Missing {
		l.Policy.WorkingDir = policy.Path{}
	}
	sandbox, problems := l.Resolve(l.command, policy.SearchShallow)
	if problems.Reaches(diag.Error) {
		return nil, "", problems
	}

	request, err := json.Marshal(attempts)
	if err != nil {
		return nil, "", err
	}
	var complaints bytes.Buffer
	cmd := run.CommandContext(ctx, sandbox, binary, string(reexec.FileProbe))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &complaints
	reply, err := cmd.Output()
	if problems, refused := errors.AsType[diag.List](err); refused {
		return nil, "", problems
	}
	if err == nil {
		err = json.Unmarshal(reply, &results)
	}
	if err != nil || len(results) != len(attempts) {
		return nil, "", fmt.Errorf("cannot try the expectations in a sandbox: %w\n%s", cmp.Or(err, errors.New("the reply is cut short")), &complaints)
	}
	return results, cmd.UsedBackend(), nil
}

// isMet reports whether the verdict is the expected one. Ask is neither a yes nor a no.
func (o Outcome) isMet() bool {
	return o.Answer.Verdict == lists.Either(o.Can, policy.Allow, policy.Deny)
}
