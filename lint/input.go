package lint

import (
	_ "embed"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/policy"
)

// InputSchema is the JSON Schema of [Linter.Input].
//
//go:embed input.schema.json
var InputSchema string

// input is what rules see: the policy under the language's own names, and general
// facts about it. input.schema.json describes every field, and a test keeps the two in step.
type input struct {
	Host hostFacts `json:"host"`

	ReadOnly  []grant `json:"read_only"`
	ReadWrite []grant `json:"read_write"`
	Tmpfs     []grant `json:"tmpfs"`
	Sockets   []grant `json:"sockets"`
	Devices   []grant `json:"devices"`
	Mount     []grant `json:"mount"`

	Deny       []protection `json:"deny"`
	DenyExcept []protection `json:"deny_except"`
	DenyWrite  []protection `json:"deny_write"`

	WorkingDir *workingDir `json:"working_dir,omitzero"`
	Env        []variable  `json:"env"`
	PassEnv    []passed    `json:"pass_env"`
	UnsetEnv   []name      `json:"unset_env"`
	CopiedEnv  []name      `json:"copied_env"`

	NewSession   toggle `json:"new_session"`
	AllowNetwork toggle `json:"allow_network"`
	Baseline     toggle `json:"baseline"`

	AllowHosts    []hostEntry `json:"allow_hosts"`
	DenyHosts     []hostEntry `json:"deny_hosts"`
	LoopbackPorts []port      `json:"loopback_ports"`
	ListenPorts   []port      `json:"listen_ports"`
	PublishPorts  []port      `json:"publish_ports"`
	PrivateHosts  []hostEntry `json:"private_hosts"`
	Endpoints     []endpoint  `json:"endpoint"`

	Limits       map[string]limit `json:"limits"`
	Syscalls     *syscallFacts    `json:"syscalls,omitzero"`
	Ask          *askFacts        `json:"ask,omitzero"`
	MachServices []name           `json:"mach_services"`
	Code         codeFacts        `json:"code"`
	AcceptGaps   []name           `json:"accept_gaps"`
	Expect       []name           `json:"expect"`
	Modules      []module         `json:"modules"`

	Watched      map[string][]reach `json:"watched"`
	Repositories []repository       `json:"repositories"`
	Unused       []declaration      `json:"unused"`
	Ignores      []ignoreFacts      `json:"ignores,omitzero"`
}

type hostFacts struct {
	OS   host.OS   `json:"os"`
	Arch host.Arch `json:"arch"`
	Home string    `json:"home"`
}

type name struct {
	Name string `json:"name"`
	At   *place `json:"at"`
}

type toggle struct {
	Value     bool   `json:"value"`
	At        *place `json:"at,omitzero"`
	Overrules *place `json:"overrules,omitzero"`
}

type limit struct {
	Value int64  `json:"value"`
	At    *place `json:"at"`
}

type declaration struct {
	name
	Kind    DeclarationKind `json:"kind"`
	Instead string          `json:"instead,omitzero"`
}

// Input returns, as JSON, what the linter's rules see of a policy.
func (l *Linter) Input(subject Subject) ([]byte, error) {
	facts, _ := l.gather(subject.Resolved, subject)
	return jsonfmt.Indented(facts)
}

// inputBuilder works out the facts of one resolved policy.
type inputBuilder struct {
	*policy.Resolved
	places *places
	// home is the home directory without links, or "".
	home   string
	bodies map[policy.BodyID]int
	// excepting holds the groups of denies that have exceptions.
	excepting map[int]bool
}

func (l *Linter) gather(r *policy.Resolved, subject Subject) (*input, *places) {
	watched := l.watcher.on(r.Host)
	g := inputBuilder{Resolved: r, places: newPlaces(len(r.Policy.Grants) + len(r.Rules) + len(r.Policy.Env) + len(r.Policy.PassEnv)), home: watched.home, bodies: map[policy.BodyID]int{}, excepting: map[int]bool{}}
	for _, rule := range r.Rules {
		g.excepting[rule.Group] = g.excepting[rule.Group] || rule.Effect == policy.EffectExcept
	}
	facts := &input{
		Host:         hostFacts{OS: r.Host.OS, Arch: r.Host.Arch, Home: r.Host.Home},
		UnsetEnv:     lists.Map(r.Policy.UnsetEnv, g.name),
		CopiedEnv:    lists.Map(subject.CopiedEnv, g.name),
		NewSession:   g.toggle(r.NewSession, r.Policy.NewSession),
		AllowNetwork: g.toggle(r.Network.AnyHost, r.Policy.AllowNetwork),
		Baseline:     g.toggle(r.Baseline, r.Policy.Baseline),
		Limits:       g.limits(),
		Code:         g.code(),
		MachServices: lists.Map(r.MachServices, g.name),
		Expect:       lists.Map(r.Policy.Expect, func(e policy.Expectation) name { return name{e.String(), g.places.of(e.Subject.At)} }),
		AcceptGaps:   lists.Map(r.AcceptGaps, g.name),
		Unused:       lists.Map(subject.Unused, func(d Declaration) declaration { return declaration{g.name(d.Name), d.Kind, d.Instead} }),
	}
	g.addGrants(facts)
	g.addProtections(facts)
	g.addEnvironment(facts)
	facts.Ask = g.ask(watched)
	g.addNetwork(facts)
	facts.Endpoints = g.endpoints()
	facts.WorkingDir, facts.Syscalls, facts.Watched = g.workingDir(), g.syscalls(), g.reach(watched)
	facts.Modules = g.modules(subject)
	facts.Repositories = g.repositories()
	return facts, g.places
}

func (g *inputBuilder) name(n diag.Name) name { return name{n.Text, g.places.of(n.At)} }

// placeIfAny returns nil for a range without a file.
func (g *inputBuilder) placeIfAny(at diag.Range) *place {
	if at.File == nil {
		return nil
	}
	return g.places.of(at)
}

func (g *inputBuilder) toggle(value bool, written policy.Switch) toggle {
	return toggle{Value: value, At: g.placeIfAny(written.At), Overrules: g.placeIfAny(written.Overrules)}
}

func (g *inputBuilder) limits() map[string]limit {
	limits := map[string]limit{}
	for _, l := range g.Limits.Each() {
		if l.Value != 0 {
			limits[l.Name] = limit{l.Value, g.places.of(l.At)}
		}
	}
	return limits
}
