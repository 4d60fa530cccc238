package cordonc

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// openPair compares two policies in which some entries are not known until the launch.
//
// An unknown path has a stand-in that lies apart from all else, so [policy.Diff] sees it come or go, and
// it hides no other change. It may also lie above or under any other path. Each way in which that can
// matter has a method here, which compares the policies in the worst such launch.
type openPair struct {
	old, current partial
	condition    policy.Condition
	// from and to are the selected policies, and was and is their open entries.
	from, to  policy.Policy
	was, is   []lang.OpenEntry
	exactDiff differ
	spent     *int
	found     []caseChange
	err       error
}

func (a *caseAnalysis) newOpenPair(old, current partial, condition policy.Condition) *openPair {
	selected := func(p partial) (policy.Policy, []lang.OpenEntry) {
		body := p.launch(condition.Program).Policy.Select(condition)
		body.Sources, body.Reserved = nil, nil
		entries := slices.DeleteFunc(slices.Clone(p.Entries), func(e lang.OpenEntry) bool { return !e.When.Covers(condition) })
		// Any deny_hosts or endpoint puts the network behind the proxy.
		if hasOpen(entries, "deny_hosts") || hasOpen(entries, "endpoint") {
			body = body.WithDenyHosts("unknown.invalid")
		}
		return body, entries
	}
	p := &openPair{old: old, current: current, condition: condition, exactDiff: a.diff, spent: &a.spent}
	p.from, p.was = selected(old)
	p.to, p.is = selected(current)
	return p
}

func hasOpen(entries []lang.OpenEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e lang.OpenEntry) bool { return e.Name == name && !e.Constant })
}

func (p *openPair) changes(homes []string) ([]caseChange, error) {
	for i, home := range homes {
		when := ""
		if i > 0 {
			when = "the home directory is elsewhere"
		}
		from, to := p.diff(p.from, p.to, home, when, i == 0)
		if i == 0 {
			p.compareOpenEntries(from)
			p.compareNesting(from, to)
		}
		p.compareProtections(home)
		p.compareExceptions(home)
	}
	p.compareAtLoosest(homes[0])
	return p.found, p.err
}

// resolve ignores problems: a stand-in causes some that no launch has, and what has them is still fit to judge.
func (p *openPair) resolve(of partial, body policy.Policy, home string) *policy.Resolved {
	here := of.launch(p.condition.Program)
	if here.Policy, here.Host.Home = body, home; p.condition.Platform != here.Host.OS {
		here = here.onReferenceHost(p.condition.Platform)
	}
	resolved, problems := here.resolveStatic()
	if len(resolved.Environment.Pass) == 0 && problems.Reaches(diag.Error) && p.err == nil {
		p.err = problems.Err() // Resolving stopped early.
	}
	const fixedCost = 50_000
	p.spend(fixedCost + resolved.Cost())
	return resolved
}

// spend counts comparisons, and reports whether the work may go on.
func (p *openPair) spend(cost int) bool {
	if *p.spent += cost; *p.spent > 8*policy.MaxComparisons && p.err == nil {
		p.err = errors.New("there are too many cases to compare")
	}
	return p.err == nil
}

// diff records the widenings between two bodies and, if exact, the narrowings.
func (p *openPair) diff(before, after policy.Policy, home, when string, exact bool) (from, to *policy.Resolved) {
	if p.err != nil {
		return nil, nil
	}
	if from, to = p.resolve(p.old, before, home), p.resolve(p.current, after, home); p.err != nil {
		return nil, nil
	}
	for _, change := range lists.Either(exact, p.exactDiff, policy.Widenings)(from, to) {
		if change.Direction != policy.Neutral {
			p.record(change, when, !exact)
		}
	}
	return from, to
}

var standIns = regexp.MustCompile(lang.UnknownDir + `(/[0-9a-f]{32})?`)

// record keeps a change, with expressions in the place of stand-ins.
func (p *openPair) record(change policy.Change, when string, byCause bool) {
	spell := func(text string) string {
		return standIns.ReplaceAllStringFunc(text, func(standIn string) string {
			return cmp.Or(p.current.Paths[standIn], p.old.Paths[standIn], "a path that the launch decides")
		})
	}
	if strings.Contains(change.Message, lang.UnknownDir) {
		change.Message, change.Capability, change.Witness = spell(change.Message), spell(change.Capability), policy.Question{}
	}
	p.found = append(p.found, caseChange{Change: change, when: spell(when), byCause: byCause || inPreset(change.After) || inPreset(change.Before)})
}

// unknownRoot returns the stand-in that a path starts with, and what follows. There is none for a known path.
func unknownRoot(name string) (root, rest string) {
	if !paths.Within(name, lang.UnknownDir) {
		return "", ""
	}
	root = standIns.FindString(name)
	return root, name[len(root):]
}

func rootOf(entry policy.Path) string {
	root, _ := unknownRoot(entry.String())
	return root
}

// compareAtLoosest finds a restriction that is lost where only an open entry would let the command meet it.
func (p *openPair) compareAtLoosest(home string) {
	on, off := policy.Switch{Set: true, On: true}, policy.Switch{Set: true}
	for _, row := range []struct {
		name   string
		loosen func(*policy.Policy)
	}{
		{"allow_hosts", func(body *policy.Policy) { body.AllowNetwork = on }},
		{"allow_network", func(body *policy.Policy) { body.AllowNetwork = on }},
		{"endpoint", func(body *policy.Policy) { body.AllowNetwork = on }},
		{"loopback_ports", func(body *policy.Policy) { body.AllowNetwork = on }},
		{"private_hosts", func(body *policy.Policy) { body.AllowNetwork = on }},
		{"pass_env", func(body *policy.Policy) { *body = body.WithPassEnv("*") }},
		{"baseline", func(body *policy.Policy) { body.Baseline = off }},
		{"accept_gaps", func(body *policy.Policy) {
			body.AcceptGaps = append(slices.Clip(body.AcceptGaps), diag.Name{Text: "tmpfs-on-host"})
		}},
		{"new_session", func(body *policy.Policy) {
			if !body.NewSession.Set {
				body.NewSession = off
			}
		}},
	} {
		if hasOpen(p.is, row.name) {
			from, to := p.from, p.to
			row.loosen(&from)
			row.loosen(&to)
			p.diff(from, to, home, row.name+" allows it", false)
		}
	}
}

// compareOpenEntries wants each open entry that allows to be in the old policy, and each that restricts to be in the new.
func (p *openPair) compareOpenEntries(from *policy.Resolved) {
	if p.err != nil {
		return
	}
	allowing := []string{"pass_env", "allow_hosts", "allow_network", "loopback_ports", "listen_ports", "publish_ports", "private_hosts", "mach_services", "accept_gaps"}
	index := func(entries []lang.OpenEntry) map[[2]string]bool {
		texts := map[[2]string]bool{}
		for _, e := range entries {
			name, _, _ := strings.Cut(e.Name, "env.")
			texts[[2]string{name, e.Text}], texts[[2]string{e.Name, e.Text}] = true, true
		}
		return texts
	}
	was, is, passes := index(p.was), index(p.is), from.Environment.Passing()
	report := func(e lang.OpenEntry, tense, capability string) {
		name, _, _ := strings.Cut(e.Name, ".")
		field, renamed := map[string]policy.Field{
			"env": "environment", "pass_env": "environment", "unset_env": "environment", "use": "policy", "baseline": policy.FilesField,
			"endpoint": "network", "allow_hosts": "network", "deny_hosts": "network", "allow_network": "network", "loopback_ports": "network", "listen_ports": "network",
			"publish_ports": "network", "private_hosts": "network",
		}[name]
		if !renamed {
			field = policy.Field(name)
		}
		change := undecided(field, e.At, tense, capability)
		if tense == "" {
			change.Before, change.After = e.At, diag.Range{}
		}
		p.record(change, "", false)
	}
	isBound := func(name string) bool {
		return name == "deny_hosts" || name == "unset_env" || strings.HasPrefix(name, "limits.")
	}
	// An open new_session or baseline can go either way, and a block's order and neighbours matter.
	for _, name := range []string{"new_session", "baseline", "mount", "endpoint", "syscalls", "ask", "code", "use"} {
		texts := func(entries []lang.OpenEntry) (all []string) {
			for _, e := range entries {
				if e.Name == name {
					all = append(all, e.Text)
				}
			}
			if name != "ask" {
				slices.Sort(all)
			}
			return all
		}
		open := func(e lang.OpenEntry) bool { return e.Name == name && !e.Constant }
		both := slices.Concat(p.is, p.was)
		switch i := slices.IndexFunc(both, open); {
		case i < 0:
		case !slices.Equal(texts(p.was), texts(p.is)) && i < len(p.is):
			report(both[i], "now ", "has other settings for "+name+", which depend on the launch")
		case !slices.Equal(texts(p.was), texts(p.is)):
			report(both[i], "", "lacks settings for "+name+" that depend on the launch")
		case name == "endpoint" && len(p.to.Endpoints) > 0 && listsMoreHosts(p.from, p.to):
			report(both[i], "now ", "may allow every request to an endpoint that depends on the launch")
		case (name == "mount" || name == "ask") && !keepsProtections(p.from, p.to):
			report(both[i], "now ", "may lack a protection under "+name+", which depends on the launch")
		}
	}
	for _, e := range p.is {
		switch {
		case slices.Contains(allowing, e.Name) && !was[[2]string{e.Name, e.Text}] && !p.allowedAnyway(e, from):
			report(e, "now ", "has "+e.Name+" from "+e.Text)
		case !strings.HasPrefix(e.Name, "env") || e.Preset || !e.FromHost || was[[2]string{"", e.Text}] || was[[2]string{e.Name, e.Text}]:
		case e.IsPublic() && p.old.loader.Indirect: // A ceiling need not list what is no secret.
		case e.Variable == "":
			report(e, "now ", "has a variable set from the caller's environment or files")
		case !passes(e.Variable):
			report(e, "now ", "has a variable set from the caller's "+e.Variable)
		}
	}
	for _, e := range p.was {
		// A variable that is set is not passed.
		hides := e.Name == "env" && !e.Preset && len(p.to.PassEnv) > 0
		if (isBound(e.Name) || hides) && !is[[2]string{e.Name, e.Text}] {
			if hides {
				e.Text = "the launch"
			}
			report(e, "", "is not bound by "+e.Name+" from "+e.Text)
		}
	}
}

// listsMoreHosts reports whether after has an entry, other than an endpoint, that allows hosts and that before lacks.
func listsMoreHosts(before, after policy.Policy) bool {
	before = policy.Combine(before)
	both := policy.Combine(before, after)
	return both.AllowNetwork.On != before.AllowNetwork.On || len(both.AllowHosts) > len(before.AllowHosts) || len(both.LoopbackPorts) > len(before.LoopbackPorts)
}

// allowedAnyway reports whether the old policy allows all that an open entry could.
func (p *openPair) allowedAnyway(e lang.OpenEntry, from *policy.Resolved) bool {
	switch e.Name {
	case "allow_hosts", "allow_network", "loopback_ports", "listen_ports", "publish_ports", "private_hosts":
		return from.AllowNetwork || e.Name == "allow_network" && from.Network.AnyHost
	case "pass_env":
		return slices.ContainsFunc(p.from.PassEnv, func(n diag.Name) bool { return n.Text == "*" })
	}
	return false
}
