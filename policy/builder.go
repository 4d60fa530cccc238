package policy

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// New returns the empty policy, as the start of a chain of calls. Each call
// returns a new policy, and its entries point at the line of Go that made them.
// Relative paths start at the current directory.
//
// The methods that grant or hide paths have the name of their attribute: ReadOnly sets read_only,
// and DenyExcept deny_except. Every other is With and what it adds to: WithAllowHosts for
// allow_hosts, WithAskWithin for the within of ask. The one exception is StartIn, for working_dir.
func New() Policy { return Policy{} }

// callSite returns the place from which a builder method was called.
func callSite() diag.Range {
	_, file, line, _ := runtime.Caller(2)
	return diag.Range{File: &diag.File{Name: file}, Start: diag.Pos{Line: line}, End: diag.Pos{Line: line}}
}

// appendEach adds an entry for each text, without touching storage that list shares.
func appendEach[T, V any](list []T, texts []V, entry func(V) T) []T {
	list = slices.Grow(slices.Clip(list), len(texts))
	for _, text := range texts {
		list = append(list, entry(text))
	}
	return list
}

func appendPaths(list []Path, at diag.Range, texts []string) []Path {
	return appendEach(list, texts, func(text string) Path { return Path{Text: text, At: at} })
}

func appendNames(list []diag.Name, at diag.Range, texts []string) []diag.Name {
	return appendEach(list, texts, func(text string) diag.Name { return diag.Name{Text: text, At: at} })
}

func appendPorts(list []Port, at diag.Range, numbers []uint16) []Port {
	return appendEach(list, numbers, func(number uint16) Port { return Port{number, at} })
}

func (p Policy) grant(kind GrantKind, at diag.Range, paths []string) Policy {
	p.Grants = appendEach(p.Grants, paths, func(text string) Grant { return Grant{Kind: kind, Path: Path{Text: text, At: at}} })
	return p
}

// ReadOnly lets the command read and run what lies under the paths.
func (p Policy) ReadOnly(paths ...string) Policy { return p.grant(ReadOnly, callSite(), paths) }

// ReadWrite lets the command read, run and change what lies under the paths.
func (p Policy) ReadWrite(paths ...string) Policy { return p.grant(ReadWrite, callSite(), paths) }

// Tmpfs puts private, empty scratch space at the paths.
func (p Policy) Tmpfs(paths ...string) Policy { return p.grant(Tmpfs, callSite(), paths) }

// Sockets lets the command connect to the host's Unix sockets at the paths.
func (p Policy) Sockets(paths ...string) Policy { return p.grant(Socket, callSite(), paths) }

// Devices lets the command use the device files at the paths.
func (p Policy) Devices(paths ...string) Policy { return p.grant(Device, callSite(), paths) }

// Mount shows the host's path from at another path, as [ReadOnly] or [ReadWrite].
func (p Policy) Mount(path, from string, kind GrantKind) Policy {
	at := callSite()
	p = p.grant(kind, at, []string{path})
	p.Grants[len(p.Grants)-1].From = Path{Text: from, At: at}
	return p
}

// Deny hides what matches the patterns, whatever is granted.
func (p Policy) Deny(patterns ...string) Policy { return p.deny(callSite(), patterns, nil) }

// DenyExcept hides what matches the patterns and none of the exceptions.
func (p Policy) DenyExcept(patterns, exceptions []string) Policy {
	return p.deny(callSite(), patterns, exceptions)
}

func (p Policy) deny(at diag.Range, patterns, exceptions []string) Policy {
	p.Denials = append(slices.Clip(p.Denials), Denial{Paths: appendPaths(nil, at, patterns), Except: appendPaths(nil, at, exceptions)})
	return p
}

// WithDenyWriteExcept keeps what matches the patterns and none of the exceptions from being changed.
func (p Policy) WithDenyWriteExcept(patterns, exceptions []string) Policy {
	at := callSite()
	if len(exceptions) == 0 {
		p.DenyWrite = appendPaths(p.DenyWrite, at, patterns)
		return p
	}
	p.Denials = append(slices.Clip(p.Denials), Denial{Paths: appendPaths(nil, at, patterns), Except: appendPaths(nil, at, exceptions), WritesOnly: true})
	return p
}

// WithDenyWrite keeps what matches the patterns from being changed, whatever is granted.
func (p Policy) WithDenyWrite(patterns ...string) Policy {
	p.DenyWrite = appendPaths(p.DenyWrite, callSite(), patterns)
	return p
}

// WithGitConfig is like [Policy.WithDenyWrite] for the configuration of repositories, and leaves git its bookkeeping.
func (p Policy) WithGitConfig(patterns ...string) Policy {
	p.GitConfig = appendPaths(p.GitConfig, callSite(), patterns)
	return p
}

// StartIn sets the working directory.
func (p Policy) StartIn(dir string) Policy {
	return Combine(p, Policy{WorkingDir: Path{Text: dir, At: callSite()}})
}

// WithEnv sets a variable.
func (p Policy) WithEnv(name, value string) Policy {
	return Combine(p, Policy{Env: []EnvVar{{Name: name, Value: value, At: callSite()}}})
}

// WithPassEnv passes on the caller's variables whose names match the patterns.
func (p Policy) WithPassEnv(patterns ...string) Policy {
	p.PassEnv = appendNames(p.PassEnv, callSite(), patterns)
	return p
}

// WithUnsetEnv removes the variables whose names match the patterns.
func (p Policy) WithUnsetEnv(patterns ...string) Policy {
	p.UnsetEnv = appendNames(p.UnsetEnv, callSite(), patterns)
	return p
}

// WithAllowNetwork sets allow_network.
func (p Policy) WithAllowNetwork(on bool) Policy {
	p.AllowNetwork = Switch{Set: true, On: on, At: callSite()}
	return p
}

// WithNewSession sets new_session.
func (p Policy) WithNewSession(on bool) Policy {
	p.NewSession = Switch{Set: true, On: on, At: callSite()}
	return p
}

// WithBaseline says whether the policy starts from the system preset.
func (p Policy) WithBaseline(on bool) Policy {
	p.Baseline = Switch{Set: true, On: on, At: callSite()}
	return p
}

// WithLimits adds limits. Where one is set already, the lower stays.
func (p Policy) WithLimits(limits Limits) Policy {
	p.Limits = p.Limits.merge(limits)
	return p
}

// WithMachServices lets the command look up the macOS services.
func (p Policy) WithMachServices(names ...string) Policy {
	p.MachServices = appendNames(p.MachServices, callSite(), names)
	return p
}

// WithAcceptGaps accepts gaps, each as NAME, TARGET:NAME or run:NAME.
func (p Policy) WithAcceptGaps(gaps ...string) Policy {
	p.AcceptGaps = appendNames(p.AcceptGaps, callSite(), gaps)
	return p
}

// WithAllowHosts lets the command connect to hosts, written as [hostmatch.Parse] reads them.
func (p Policy) WithAllowHosts(patterns ...string) Policy {
	p.AllowHosts = appendNames(p.AllowHosts, callSite(), patterns)
	return p
}

// WithDenyHosts keeps the command from hosts, whatever is allowed.
func (p Policy) WithDenyHosts(patterns ...string) Policy {
	p.DenyHosts = appendNames(p.DenyHosts, callSite(), patterns)
	return p
}

// WithLoopbackPorts lets the command connect to TCP ports on the host's loopback.
func (p Policy) WithLoopbackPorts(numbers ...uint16) Policy {
	p.LoopbackPorts = appendPorts(p.LoopbackPorts, callSite(), numbers)
	return p
}

// WithListenPorts lets the host's loopback reach TCP ports on which the command listens.
func (p Policy) WithListenPorts(numbers ...uint16) Policy {
	p.ListenPorts = appendPorts(p.ListenPorts, callSite(), numbers)
	return p
}

// WithPublishPorts lets other machines, and the host, reach TCP ports on which the command listens.
func (p Policy) WithPublishPorts(numbers ...uint16) Policy {
	p.PublishPorts = appendPorts(p.PublishPorts, callSite(), numbers)
	return p
}

// WithPrivateHosts lets exact names resolve to private addresses. It does not allow the names.
func (p Policy) WithPrivateHosts(names ...string) Policy {
	p.PrivateHosts = appendNames(p.PrivateHosts, callSite(), names)
	return p
}

// WithAskWithin puts access under the paths to the user, unless a grant or a deny covers it.
func (p Policy) WithAskWithin(paths ...string) Policy {
	at := callSite()
	p.Ask.Block, p.Ask.Within = Switch{Set: true, On: true, At: at}, appendPaths(p.Ask.Within, at, paths)
	return p
}

// WithAskPath answers the questions about paths that match a pattern, as a path block does.
func (p Policy) WithAskPath(match string, read, write Verdict) Policy {
	at := callSite()
	p.Ask.Block = p.Ask.Block.join(Switch{Set: true, On: true, At: at}, true)
	p.Ask.Paths = append(slices.Clip(p.Ask.Paths), AskPath{Match: match, Read: read, Write: write, At: at})
	return p
}

func (p Policy) syscallRules(action sysrule.Action, at diag.Range, names []string) Policy {
	p.Syscalls.Rules = appendEach(p.Syscalls.Rules, names, func(name string) sysrule.Rule {
		return sysrule.Rule{Name: name, Action: action, At: at}
	})
	return p
}

// WithAllowSyscalls allows calls and @groups. A call's own name also lifts the baseline's denial of it.
func (p Policy) WithAllowSyscalls(names ...string) Policy {
	return p.syscallRules(sysrule.Allow, callSite(), names)
}

// WithDenySyscalls makes calls and @groups fail, whatever else allows them.
func (p Policy) WithDenySyscalls(names ...string) Policy {
	return p.syscallRules(sysrule.Deny, callSite(), names)
}

// WithSyscallDefault sets the action for calls that no rule matches. If one is set already, the stronger stays.
func (p Policy) WithSyscallDefault(action sysrule.Action) Policy {
	p.Syscalls.Default = strongerDefault(p.Syscalls.Default, sysrule.Rule{Action: action, At: callSite()})
	return p
}

// WithSyscallRule adds a rule, which may have exceptions, an errno and conditions on arguments.
func (p Policy) WithSyscallRule(rule sysrule.Rule) Policy {
	at := callSite()
	rule.At, rule.Args = cmp.Or(rule.At, at), slices.Clone(rule.Args)
	for i := range rule.Args {
		rule.Args[i].At = cmp.Or(rule.Args[i].At, rule.At)
	}
	p.Syscalls.Rules = append(slices.Clip(p.Syscalls.Rules), rule)
	return p
}
