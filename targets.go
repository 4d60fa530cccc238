package cordonc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/bwrap"
	"github.com/cordonc/cordonc/compile/oci"
	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// Format is one of the forms in which a target's output can be written.
type Format string

// The formats.
const (
	Script  Format = "script"
	JSON    Format = "json"
	Profile Format = "profile"
	BPF     Format = "bpf"
	Asm     Format = "asm"
)

// emitter writes a resolved policy in one format.
type emitter func(r *policy.Resolved, command []string) ([]byte, diag.List)

type output struct {
	target compile.Target
	format Format
	emit   emitter
}

// outputs lists every format of every target, the default first.
var outputs = []output{
	{compile.Bwrap, Script, throughBwrap(bwrap.Invocation.Script)},
	{compile.Bwrap, JSON, throughBwrap(bwrap.Invocation.JSON)},
	{compile.SBPL, Profile, func(r *policy.Resolved, _ []string) ([]byte, diag.List) {
		profile, problems := sbpl.Compile(r)
		return []byte(profile.String()), append(problems, enforce.Unproxied(r)...)
	}},
	{compile.Seccomp, JSON, func(r *policy.Resolved, _ []string) ([]byte, diag.List) { return seccomp.JSON(r.Syscalls) }},
	{compile.Seccomp, BPF, func(r *policy.Resolved, _ []string) ([]byte, diag.List) { return seccomp.BPF(r.Syscalls) }},
	{compile.Seccomp, Asm, func(r *policy.Resolved, _ []string) ([]byte, diag.List) {
		text, problems := seccomp.Asm(r.Syscalls)
		return []byte(text), problems
	}},
	{compile.OCI, JSON, func(r *policy.Resolved, command []string) ([]byte, diag.List) {
		plan, planProblems := enforce.NewPlan(r)
		text, problems := oci.JSON(plan, command)
		return text, slices.Concat(planProblems, problems, networkShortfalls(r))
	}},
}

func throughBwrap(write func(bwrap.Invocation, []string) ([]byte, diag.List)) emitter {
	return func(r *policy.Resolved, command []string) ([]byte, diag.List) {
		plan, problems := enforce.NewPlan(r)
		invocation, compileProblems := bwrap.Compile(plan)
		text, writeProblems := write(invocation, command)
		return text, slices.Concat(problems, compileProblems, writeProblems, networkShortfalls(r))
	}
}

// networkShortfalls is what a file for Linux cannot hold of the network.
func networkShortfalls(r *policy.Resolved) diag.List {
	return append(enforce.Unproxied(r), enforce.OpenAbstractSockets(r, "this output cannot apply Landlock")...)
}

// Formats returns a target's formats, the default first.
func Formats(target compile.Target) (formats []Format) {
	for _, o := range outputs {
		if o.target == target {
			formats = append(formats, o.format)
		}
	}
	return formats
}

// SystemOf returns the operating system on which a target is enforced.
func SystemOf(target compile.Target) host.OS {
	if target == compile.SBPL {
		return host.Darwin
	}
	return host.Linux
}

func emitterFor(target compile.Target, format Format) (emitter, error) {
	for _, o := range outputs {
		if o.target == target && (format == "" || o.format == format) {
			return o.emit, nil
		}
	}
	var formats []string
	for _, known := range Formats(target) {
		formats = append(formats, string(known))
	}
	if formats == nil {
		return nil, fmt.Errorf("there is no target %q; the targets are bwrap, sbpl, seccomp and oci", target)
	}
	return nil, fmt.Errorf("the %s target has no format %q; it has %s", target, format, strings.Join(formats, ", "))
}
