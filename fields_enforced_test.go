package cordonc_test

import (
	"errors"
	"maps"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/explain"
	"github.com/cordonc/cordonc/internal/guard"
	"github.com/cordonc/cordonc/internal/guard/elixir"
	"github.com/cordonc/cordonc/internal/guard/javascript"
	"github.com/cordonc/cordonc/policy"
)

// notInOutput are the fields that reach no emitted file, decision or worker, each with what reads it instead.
var notInOutput = map[string]string{
	"AcceptGaps":            "the check for gaps",
	"Expect":                "cordonc test",
	"Ask.Block":             "the warning that a file cannot ask",
	"Ask.Popup":             "run, when it asks",
	"Code.Elixir.Block":     "cordonc eval, to choose a guard",
	"Code.Elixir.Helpers":   "the Elixir guard, from the disk",
	"Code.JavaScript.Block": "cordonc eval, to choose a guard",
	"Code.JavaScript.Rates": "the JavaScript guard, outside its worker",
}

// exceptions are the cases in which a status says nothing of whether the output changes, each with the reason.
var exceptions = map[string]string{
	"Baseline on seccomp":       "its entry is about files, and it also has a list of system calls",
	"Syscalls.Profiles on sbpl": "the profile's file becomes read-only, as every source does",
	"NewSession on docker":      "a container cannot keep the caller's session, so the output is stricter than the policy",
	"NewSession on kubernetes":  "a Pod cannot keep the caller's session, so the output is stricter than the policy",
	"Grants on kubernetes":      "its sample is read-only, which all of an image is",
	"Branches on kubernetes":    "its sample is read-only, which all of an image is",
	"NewSession on systemd":     "a service always has a session of its own",
	"NewSession on oci":         "a spec cannot keep the caller's session, so the output is stricter than the policy",
}

// checkEnforcement tests what explain says of a field against what each format of each target really does.
func checkEnforcement(t *testing.T, field string, s sample) {
	enforced := false
	for _, descriptor := range targets.All() {
		target := descriptor.Name
		statuses := statusesOf(t, target, s)
		if len(statuses) == 0 {
			t.Errorf("it has no status on %s: add a row to sections in internal/explain", target)
		}
		for i, format := range descriptor.Formats {
			emit := func(text string) emitted { return emitSample(t, text, target, format.Name) }
			with, without := emit(s.with()), emit(s.without())
			changed := with.code != without.code
			enforced = enforced || changed
			for _, status := range statuses {
				kept := true
				switch status {
				case explain.Enforced:
					// The status is that of the default format. Another may report a gap instead.
					kept = changed || i > 0 && with.hasGap
				case explain.OpenGap:
					kept = with.hasGap
				case explain.OnlyUnderRun, explain.OnlyInEval:
					kept = with.warns
				case explain.OutsideDomain:
					kept = !changed
				}
				if !kept && exceptions[field+" on "+string(target)] == "" {
					t.Errorf("explain says %q, but on %s as %s: output changed %t, gap reported %t, warned %t", status, target, format.Name, changed, with.hasGap, with.warns)
				}
			}
		}
	}
	if !enforced && notInOutput[field] == "" && seenAtRunTime(t, s.with()) == seenAtRunTime(t, s.without()) {
		t.Error("it changes no output, no decision and nothing that run or a guard is given")
	}
}

// statusesOf returns the statuses of the entries that a sample adds, or of all its entries if it adds none.
func statusesOf(t *testing.T, target compile.Target, s sample) []explain.Status {
	entries := func(text string) map[string]explain.Status {
		options := cordonc.ExplainOptions{Target: target, Command: sampleCommand, Host: cordonc.HostOptions{Portable: true}}
		explanation, err := cordonc.Explain(sampleSource(text), options)
		if err != nil {
			t.Fatal(err)
		}
		statuses := map[string]explain.Status{}
		for _, e := range explanation.Entries {
			if e.At.Filename() == "sample.hcl" && !e.Implied && e.Status != "" {
				statuses[e.Subject+": "+e.Effect] = e.Status
			}
		}
		return statuses
	}
	all, before := entries(s.with()), entries(s.without())
	added := maps.Clone(all)
	maps.DeleteFunc(added, func(entry string, _ explain.Status) bool { return before[entry] != "" })
	if len(added) == 0 {
		added = all
	}
	return slices.Compact(slices.Sorted(maps.Values(added)))
}

// emitted is what a build gives.
type emitted struct {
	// code is the output without comments, which can name an entry without enforcing it.
	code          string
	hasGap, warns bool
}

var (
	comment       = regexp.MustCompile(`(?m)(^|\s+)(#|;+) .*$`)
	sampleBuilder cordonc.Builder
)

func emitSample(t *testing.T, text string, target compile.Target, format compile.Format) (e emitted) {
	options := cordonc.BuildOptions{Target: target, Format: format, Command: sampleCommand, Host: cordonc.HostOptions{Portable: true}}
	descriptor, _, _ := targets.Find(target, format)
	options.Image, options.Name = descriptor.StandIn().Image, descriptor.StandIn().Name
	output, err := sampleBuilder.Build(t.Context(), sampleSource(text), options)
	if problems, refused := errors.AsType[diag.List](err); refused {
		for _, problem := range problems {
			if problem.Gap && problem.At.Filename() == "sample.hcl" {
				e.hasGap, options.AcceptGaps = true, append(options.AcceptGaps, problem.Code)
			}
		}
		output, err = sampleBuilder.Build(t.Context(), sampleSource(text), options)
	}
	if err != nil {
		t.Fatalf("%s as %s: %v", target, format, err)
	}
	e.code = comment.ReplaceAllString(string(output.Bytes), "")
	e.hasGap = e.hasGap || slices.ContainsFunc(output.Warnings, func(d diag.Diagnostic) bool { return d.Gap && d.At.Filename() == "sample.hcl" })
	// A warning with a code is a lint rule's or an accepted gap's.
	e.warns = slices.ContainsFunc(output.Warnings, func(d diag.Diagnostic) bool { return d.Code == "" && d.At.Filename() == "sample.hcl" })
	return e
}

// seenAtRunTime spells what run and the guards enforce beyond any file: verdicts, limits, ports and the workers' setup.
func seenAtRunTime(t *testing.T, text string) string {
	r, _ := loadSample(t, text).Resolve(sampleCommand, policy.SearchAll)
	seen := []string{valueAt(reflect.ValueOf(r.Limits), ""), valueAt(reflect.ValueOf(r.Network.ListenPorts), "")}
	seen = append(seen, r.Decide(policy.Connect{Host: "example.org", Port: 443}.At(netip.MustParseAddr("10.0.0.1"))).Verdict.String())
	for _, q := range []policy.Query{policy.Read("/srv/file"), policy.Write("/srv/file"), policy.Read("/srv/dir"), policy.Connect{Host: "example.org", Port: 443}} {
		seen = append(seen, r.Decide(q).Verdict.String())
	}
	request := policy.Request{Method: "GET", Host: "example.org", Port: 443, Path: "/a"}
	if endpoint := r.Network.Endpoint(request.Connection()); endpoint != nil {
		seen = append(seen, r.Decide(request).Verdict.String(), valueAt(reflect.ValueOf(*endpoint), "TLS"), valueAt(reflect.ValueOf(*endpoint), "Credentials"))
	}
	for _, language := range []guard.Language{elixir.Language{}, javascript.Language{}} {
		launch, err := language.Launch(r)
		if err != nil {
			t.Fatal(err)
		}
		seen = append(seen, launch.Setup...)
	}
	return strings.Join(seen, "\n")
}
