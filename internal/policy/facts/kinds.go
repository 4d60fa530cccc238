package facts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/elixirrule"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// kind is the facts that start with one word.
type kind struct {
	name  string
	write func(p *policy.Policy, root string) []string
	read  func(p *policy.Policy, w *words)
}

// The first words of the facts for [policy.Policy.Sources] and [policy.Policy.Reserved].
const (
	PolicyFile = "policy_file"
	Reserved   = "reserved"
)

// kinds has a row for each field of the IR. Users store these lines, so a row's spelling changes only with the format of goldens.
var kinds = []kind{
	grants(policy.ReadOnly), grants(policy.ReadWrite), grants(policy.Tmpfs), grants(policy.Socket), grants(policy.Device),
	entries("deny", eachDenied, func(p *policy.Policy, d policy.Denial) { p.Denials = append(p.Denials, d) }, denial),
	list("deny_write", func(p *policy.Policy) *[]policy.Path { return &p.DenyWrite }, (*words).path),
	list("git_config", func(p *policy.Policy) *[]policy.Path { return &p.GitConfig }, (*words).path),
	list(PolicyFile, func(p *policy.Policy) *[]policy.Path { return &p.Sources }, (*words).path),
	list(Reserved, func(p *policy.Policy) *[]policy.Path { return &p.Reserved }, (*words).path),
	single("working_dir", func(p *policy.Policy) *policy.Path { return &p.WorkingDir }, func(p policy.Path) bool { return p.Text != "" }, (*words).path),

	list("env", func(p *policy.Policy) *[]policy.EnvVar { return &p.Env }, variable),
	list("pass_env", func(p *policy.Policy) *[]diag.Name { return &p.PassEnv }, (*words).name),
	list("unset_env", func(p *policy.Policy) *[]diag.Name { return &p.UnsetEnv }, (*words).name),
	toggle("new_session", func(p *policy.Policy) *policy.Switch { return &p.NewSession }),
	toggle("baseline", func(p *policy.Policy) *policy.Switch { return &p.Baseline }),

	toggle("allow_network", func(p *policy.Policy) *policy.Switch { return &p.AllowNetwork }),
	list("allow_hosts", func(p *policy.Policy) *[]diag.Name { return &p.AllowHosts }, (*words).name),
	list("deny_hosts", func(p *policy.Policy) *[]diag.Name { return &p.DenyHosts }, (*words).name),
	list("private_hosts", func(p *policy.Policy) *[]diag.Name { return &p.PrivateHosts }, (*words).name),
	list("loopback_ports", func(p *policy.Policy) *[]policy.Port { return &p.LoopbackPorts }, port),
	list("listen_ports", func(p *policy.Policy) *[]policy.Port { return &p.ListenPorts }, port),
	list("publish_ports", func(p *policy.Policy) *[]policy.Port { return &p.PublishPorts }, port),
	entries("endpoint", eachEndpointEntry, func(p *policy.Policy, e policy.Endpoint) { *p = p.WithEndpoints(e) }, endpoint),

	limit("limits.wall_time", func(p *policy.Policy) *durationLimit { return &p.Limits.WallTime }),
	limit("limits.cpu_time", func(p *policy.Policy) *durationLimit { return &p.Limits.CPUTime }),
	limit("limits.cpus", func(p *policy.Policy) *policy.Limit[policy.MilliCPUs] { return &p.Limits.CPUs }),
	limit("limits.memory", func(p *policy.Policy) *sizeLimit { return &p.Limits.Memory }),
	limit("limits.file_size", func(p *policy.Policy) *sizeLimit { return &p.Limits.FileSize }),
	limit("limits.output_size", func(p *policy.Policy) *sizeLimit { return &p.Limits.OutputSize }),
	limit("limits.tmpfs_size", func(p *policy.Policy) *sizeLimit { return &p.Limits.TmpfsSize }),
	limit("limits.processes", func(p *policy.Policy) *countLimit { return &p.Limits.Processes }),
	limit("limits.open_files", func(p *policy.Policy) *countLimit { return &p.Limits.OpenFiles }),

	single("syscalls.default", func(p *policy.Policy) *sysrule.Rule { return &p.Syscalls.Default }, func(r sysrule.Rule) bool { return r.Action != 0 }, syscallEffect),
	list("syscalls.call", func(p *policy.Policy) *[]sysrule.Rule { return &p.Syscalls.Rules }, syscallRule),
	list("mach_services", func(p *policy.Policy) *[]diag.Name { return &p.MachServices }, (*words).name),

	toggle("ask", func(p *policy.Policy) *policy.Switch { return &p.Ask.Block }),
	toggle("ask.list_dirs", func(p *policy.Policy) *policy.Switch { return &p.Ask.ListDirs }),
	toggle("ask.popup", func(p *policy.Policy) *policy.Switch { return &p.Ask.Popup }),
	list("ask.within", func(p *policy.Policy) *[]policy.Path { return &p.Ask.Within }, (*words).path),
	entries("ask.path", rankedAnswers, func(p *policy.Policy, a rankedAnswer) { p.Ask.Paths = append(p.Ask.Paths, a.AskPath) }, answer),

	toggle("elixir", func(p *policy.Policy) *policy.Switch { return &p.Code.Elixir.Block }),
	list("elixir.sets", func(p *policy.Policy) *[]diag.Name { return &p.Code.Elixir.Sets }, (*words).name),
	list("elixir.set", func(p *policy.Policy) *[]elixirrule.SetMember { return &p.Code.Elixir.Members }, setMember),
	list("elixir.allow", func(p *policy.Policy) *[]elixirrule.Functions { return &p.Code.Elixir.Allow }, functions),
	list("elixir.except", func(p *policy.Policy) *[]elixirrule.Functions { return &p.Code.Elixir.Except }, functions),
	list("elixir.helpers", func(p *policy.Policy) *[]policy.Path { return &p.Code.Elixir.Helpers }, (*words).path),
	single("elixir.max_taint", func(p *policy.Policy) *taintLimit { return &p.Code.Elixir.MaxTaint }, isSet, taint),

	toggle("javascript", func(p *policy.Policy) *policy.Switch { return &p.Code.JavaScript.Block }),
	toggle("javascript.teaching", func(p *policy.Policy) *policy.Switch { return &p.Code.JavaScript.Teaching }),
	list("javascript.modules", func(p *policy.Policy) *[]diag.Name { return &p.Code.JavaScript.Modules }, (*words).name),
	list("javascript.root", func(p *policy.Policy) *[]policy.Path { return &p.Code.JavaScript.Roots }, (*words).path),
	limit("javascript.quota", func(p *policy.Policy) *sizeLimit { return &p.Code.JavaScript.Quota }),
	list("javascript.rate", func(p *policy.Policy) *[]policy.Rate { return &p.Code.JavaScript.Rates }, rate),

	list("accept_gaps", func(p *policy.Policy) *[]diag.Name { return &p.AcceptGaps }, (*words).name),
	list("expect", func(p *policy.Policy) *[]policy.Expectation { return &p.Expect }, expectation),
}

type (
	durationLimit = policy.Limit[time.Duration]
	sizeLimit     = policy.Limit[policy.Bytes]
	countLimit    = policy.Limit[policy.Count]
	taintLimit    = policy.Limit[elixirrule.Taint]
)

// entries has a fact for each value that get returns.
func entries[T any](name string, get func(*policy.Policy) []T, add func(*policy.Policy, T), describe func(*words, *T)) kind {
	write := func(p *policy.Policy, root string) (texts []string) {
		for _, entry := range get(p) {
			w := words{root: root}
			describe(&w, &entry)
			texts = append(texts, name+w.rest)
		}
		return texts
	}
	return kind{name, write, func(p *policy.Policy, w *words) {
		var entry T
		describe(w, &entry)
		add(p, entry)
	}}
}

func list[T any](name string, field func(*policy.Policy) *[]T, describe func(*words, *T)) kind {
	return entries(name, func(p *policy.Policy) []T { return *field(p) }, func(p *policy.Policy, entry T) { *field(p) = append(*field(p), entry) }, describe)
}

func single[T any](name string, field func(*policy.Policy) *T, set func(T) bool, describe func(*words, *T)) kind {
	get := func(p *policy.Policy) []T {
		if !set(*field(p)) {
			return nil
		}
		return []T{*field(p)}
	}
	return entries(name, get, func(p *policy.Policy, entry T) { *field(p) = entry }, describe)
}

func toggle(name string, field func(*policy.Policy) *policy.Switch) kind {
	return single(name, field, func(s policy.Switch) bool { return s.Set }, func(w *words, s *policy.Switch) {
		oneOf(w, &s.On, true, false)
		s.Set, s.At = true, w.at
	})
}

func isSet[T ~int64](l policy.Limit[T]) bool { return l.Value != 0 }

func limit[T ~int64](name string, field func(*policy.Policy) *policy.Limit[T]) kind {
	return single(name, field, isSet, func(w *words, l *policy.Limit[T]) {
		number(w, &l.Value)
		l.At = w.at
	})
}

// contested stands for any body that says both read_only and read_write of a path. No other body bears on a decision.
const contested policy.BodyID = "contested"

func grants(of policy.GrantKind) kind {
	get := func(p *policy.Policy) (found []policy.Grant) {
		said := map[[2]string]uint{}
		key := func(g policy.Grant) [2]string { return [2]string{string(g.Body), g.Path.String()} }
		for _, g := range p.Grants {
			said[key(g)] |= 1 << g.Kind
		}
		for _, g := range p.Grants {
			const both = 1<<policy.ReadOnly | 1<<policy.ReadWrite
			if g.Body != "" && said[key(g)]&both == both {
				g.Body = contested
			}
			if g.Kind == of {
				found = append(found, g)
			}
		}
		return found
	}
	return entries(of.String(), get, func(p *policy.Policy, g policy.Grant) { p.Grants = append(p.Grants, g) }, func(w *words, g *policy.Grant) {
		g.Kind = of
		w.path(&g.Path)
		if w.has("from", g.IsMount()) {
			w.path(&g.From)
		}
		if w.has("by", g.Origin != policy.FromFile) {
			oneOf(w, &g.Origin, policy.FromFlag, policy.FromPreset, policy.FromBaseline)
		}
		if w.has(string(contested), g.Body == contested) {
			g.Body = contested
		}
	})
}

// eachDenied returns a denial for each denied path.
func eachDenied(p *policy.Policy) (split []policy.Denial) {
	for _, d := range p.Denials {
		for _, denied := range d.Paths {
			split = append(split, policy.Denial{Paths: []policy.Path{denied}, Except: d.Except, WritesOnly: d.WritesOnly})
		}
	}
	return split
}

func denial(w *words, d *policy.Denial) {
	d.Paths = append(slices.Clone(d.Paths), policy.Path{})[:1]
	w.path(&d.Paths[0])
	w.flag("writes_only", &d.WritesOnly)
	repeated(w, "except", &d.Except, (*words).path)
}

func variable(w *words, v *policy.EnvVar) {
	word(w, &v.Name)
	word(w, &v.Value)
	v.At = w.at
}

func port(w *words, p *policy.Port) {
	number(w, &p.Number)
	p.At = w.at
}

func syscallEffect(w *words, r *sysrule.Rule) {
	oneOf(w, &r.Action, sysrule.Allow, sysrule.Log, sysrule.Deny, sysrule.Kill)
	named(w, "errno", &r.Errno)
	named(w, "arch", &r.Arch)
	w.flag("from_profile", &r.FromProfile)
	r.At = w.at
}

func syscallRule(w *words, r *sysrule.Rule) {
	word(w, &r.Name)
	syscallEffect(w, r)
	repeated(w, "except", &r.Except, (*words).name)
	repeated(w, "arg", &r.Args, func(w *words, arg *sysrule.ArgCondition) {
		number(w, &arg.Index)
		named(w, "mask", &arg.Mask)
		named(w, "equals", &arg.Equals)
		named(w, "not_equals", &arg.NotEquals)
		named(w, "min", &arg.Min)
		named(w, "max", &arg.Max)
		arg.At = w.at
	})
}

// rankedAnswer is a path block with a rank that sorts as the blocks are ordered, because the last that matches decides.
type rankedAnswer struct {
	rank string
	policy.AskPath
}

func rankedAnswers(p *policy.Policy) (ranked []rankedAnswer) {
	for i, block := range p.Ask.Paths {
		ranked = append(ranked, rankedAnswer{fmt.Sprintf("%05d", i+1), block})
	}
	return ranked
}

func answer(w *words, a *rankedAnswer) {
	word(w, &a.rank)
	word(w, &a.Match)
	w.flag("only_dirs", &a.OnlyDirs)
	for i, verdict := range []*policy.Verdict{&a.Read, &a.Write} {
		w.has([]string{"read", "write"}[i], true)
		oneOf(w, verdict, policy.Allow, policy.Ask, policy.Deny)
	}
	a.At = w.at
}

func functions(w *words, f *elixirrule.Functions) {
	word(w, &f.Module)
	named(w, "function", &f.Name)
	if w.has("arity", f.Arity != elixirrule.AnyArity) {
		number(w, &f.Arity)
	} else {
		f.Arity = elixirrule.AnyArity
	}
	f.At = w.at
}

func setMember(w *words, m *elixirrule.SetMember) {
	word(w, &m.Set)
	functions(w, &m.Functions)
}

func taint(w *words, l *taintLimit) {
	oneOf(w, &l.Value, elixirrule.Pure, elixirrule.IO, elixirrule.System)
	l.At = w.at
}

func rate(w *words, r *policy.Rate) {
	word(w, &r.Module)
	number(w, &r.Count)
	w.has("per", true)
	number(w, &r.Per)
	r.At = w.at
}

// expectation leaves out the label, which changes no test.
func expectation(w *words, e *policy.Expectation) {
	e.Can = !w.has("cannot", !e.Can)
	w.has("can", e.Can)
	oneOf(w, &e.Action, policy.Actions()...)
	// Only the text tells whether it is a path, so that is read first as if it were one.
	if !w.reading && !e.IsPath() || w.reading && strings.IndexAny(strings.TrimPrefix(w.rest, `"`), "/.~") != 0 {
		word(w, &e.Subject.Text)
		e.Subject.At = w.at
		return
	}
	w.path(&e.Subject)
}
