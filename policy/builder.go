package policy

import (
	"runtime"
	"slices"

	"github.com/cordonc/cordonc/diag"
)

// New returns the empty policy, as the start of a chain of calls. Each call
// returns a new policy, and its entries point at the line of Go that made them.
// Relative paths start at the current directory.
func New() Policy { return Policy{} }

// callSite returns the place from which a builder method was called.
func callSite() diag.Range {
	_, file, line, _ := runtime.Caller(2)
	return diag.Range{File: &diag.File{Name: file}, Start: diag.Pos{Line: line}, End: diag.Pos{Line: line}}
}

// appendEach adds an entry for each text, without touching storage that list shares.
func appendEach[T any](list []T, texts []string, entry func(text string) T) []T {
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

// DenyWriting keeps what matches the patterns from being changed, whatever is granted.
func (p Policy) DenyWriting(patterns ...string) Policy {
	p.DenyWrite = appendPaths(p.DenyWrite, callSite(), patterns)
	return p
}

// StartIn sets the working directory.
func (p Policy) StartIn(dir string) Policy {
	return Combine(p, Policy{WorkingDir: Path{Text: dir, At: callSite()}})
}

// Setenv sets a variable.
func (p Policy) Setenv(name, value string) Policy {
	return Combine(p, Policy{Env: []EnvVar{{Name: name, Value: value, At: callSite()}}})
}

// Passenv passes on the caller's variables whose names match the patterns.
func (p Policy) Passenv(patterns ...string) Policy {
	p.PassEnv = appendNames(p.PassEnv, callSite(), patterns)
	return p
}

// Unsetenv removes the variables whose names match the patterns.
func (p Policy) Unsetenv(patterns ...string) Policy {
	p.UnsetEnv = appendNames(p.UnsetEnv, callSite(), patterns)
	return p
}

// WithNetwork sets allow_network.
func (p Policy) WithNetwork(on bool) Policy {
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

// AllowMachServices lets the command look up the macOS services.
func (p Policy) AllowMachServices(names ...string) Policy {
	p.MachServices = appendNames(p.MachServices, callSite(), names)
	return p
}

// Accept accepts gaps, each as NAME, TARGET:NAME or run:NAME.
func (p Policy) Accept(gaps ...string) Policy {
	p.AcceptGaps = appendNames(p.AcceptGaps, callSite(), gaps)
	return p
}
