package cordonc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/wrap"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// BPF is the format of the seccomp target that the kernel loads.
const BPF compile.Format = "bpf"

// BuildOptions say what [Build] emits.
type BuildOptions struct {
	Target compile.Target
	// Format defaults to the target's first.
	Format compile.Format
	// Command selects program blocks, and is the process of an OCI spec.
	Command []string
	// Image and Name are those of the container, for the targets that start one.
	Image, Name string
	// Wrap has the engine start Command by cordonc run, which then enforces all that the engine cannot.
	Wrap bool
	// Volumes say where a Pod gets the files of some grants.
	Volumes []compile.Volume
	// AcceptGaps names gaps of the target to accept, as if the policy did. A ceiling judges them too.
	AcceptGaps []string
	Host       HostOptions
}

// Output is what [Build] emits.
type Output struct {
	Bytes []byte
	// Executable is true if the bytes are a program.
	Executable bool
	// Beside are the files that must be saved in the same directory.
	Beside   []compile.File
	Warnings diag.List
	// Sources are the files that the policy was read from, as messages name them.
	Sources []string
}

// Build lints a policy and compiles it for a target. A lint error, or a gap that
// the policy does not accept, refuses it; the output then has no Bytes.
func Build(ctx context.Context, source Source, options BuildOptions) (Output, error) {
	return new(Builder).Build(ctx, source, options)
}

// Builder is for many builds: it reads each project's lint rules only once. Its zero value is ready, and safe for concurrent use.
type Builder struct {
	linters linters
}

// Build does what the function [Build] does.
func (b *Builder) Build(ctx context.Context, source Source, options BuildOptions) (Output, error) {
	target, format, err := targets.Find(options.Target, options.Format)
	if err != nil {
		return Output{}, err
	}
	launch := compile.Launch{Command: options.Command, Image: options.Image, Name: options.Name, Wrapped: options.Wrap, Volumes: options.Volumes}
	if err = target.CheckLaunch(launch); err == nil && format.CheckLaunch != nil {
		err = format.CheckLaunch(launch)
	}
	if err != nil {
		return Output{}, err
	}
	if options.Wrap && len(options.Command) == 0 {
		return Output{}, errors.New("--wrap replaces the command that the engine starts, so name yours: -- CMD")
	}
	if source, err = source.Accepting(options.Target.Enforcer(), options.AcceptGaps); err != nil {
		return Output{}, err
	}
	options.Host.forScript, options.Host.Portable = format.FindsDirs, options.Host.Portable || target.AlwaysPortable
	h, err := HostFor(target.System, source, options.Host)
	if err != nil {
		return Output{}, err
	}
	loaded, err := Load(source, h)
	if err == nil {
		err = loaded.CheckWritable()
	}
	if err != nil {
		return Output{}, err
	}
	loaded.linters = &b.linters
	built := Output{Executable: format.Executable}
	for _, file := range loaded.loader.Files() {
		built.Sources = append(built.Sources, file.Name)
	}
	for _, branch := range loaded.Policy.Branches {
		if when := branch.When; when.Program != "" && (when.Platform == "" || when.Platform == h.OS) && len(options.Command) == 0 {
			return built, fmt.Errorf("%s: the policy has a program block, so name the command: -- CMD", branch.At)
		}
	}

	pending, err := loaded.begin(ctx, options.Command, target.Search)
	if err != nil {
		return Output{}, err
	}
	resolved := pending.Resolved
	text, diags, err := loaded.emit(resolved, target, format, launch)
	if err != nil {
		return Output{}, err
	}
	if target.Domain.Files != "" {
		for _, missing := range resolved.Missing() {
			missing.Level = diag.Warning
			pending.problems.Add(missing)
		}
	}
	pending.problems = slices.Concat(pending.problems, enforce.UnenforcedCode(resolved.Policy.Code), enforce.Accept(diags, options.Target.Enforcer(), resolved))
	if _, built.Warnings, err = pending.Wait(); err == nil {
		built.Bytes = text
		if format.Beside != nil {
			built.Beside = append(built.Beside, format.Beside(text))
		}
	}
	return built, err
}

// emit writes a policy in a format. For a wrapped launch it writes the engine's part, which carries the rest.
func (l *Loaded) emit(r *policy.Resolved, target targets.Descriptor, format targets.Format, launch compile.Launch) ([]byte, diag.List, error) {
	if !launch.Wrapped {
		text, problems := format.Emit(r, launch)
		if target.TakesWrap {
			wrap.Suggest(problems)
		}
		return text, problems, nil
	}
	shipped, err := lang.PrintOn(r.Host, wrap.Inner(r, target.ForwardsPorts))
	if err != nil {
		return nil, nil, err
	}
	outer, problems := l.resolveSelected(wrap.Outer(r, shipped), r.Program, target.Search)
	if err := problems.Err(); err != nil {
		return nil, nil, err
	}
	launch.Command, launch.WrappedNetwork = wrap.Command(launch.Command), &r.Network
	text, problems := format.Emit(outer, launch)
	return text, append(wrap.RemainingProblems(problems), wrap.Check(r, shipped)...), nil
}

// CheckWritable refuses a policy that contains the value of one of the caller's variables, which
// may be a secret. Call it before writing the policy out. No setting or comment turns it off.
func (l *Loaded) CheckWritable() error {
	var problems diag.List
	for _, copied := range l.loader.EnvCopies() {
		if copied.Contains {
			problems.Add(envInOutput(copied))
		}
	}
	return problems.Err()
}

func envInOutput(copied lang.EnvCopy) diag.Diagnostic {
	name := cmp.Or(copied.Name, "NAME")
	problem := diag.Errorf(copied.Read, "the value of the caller's variable %s would be written into the output", name).
		WithHint(`to give it to the command, write pass_env = [%q]; if it is no secret, declare a variable and set it with --var`, name)
	if copied.Entry.File != copied.Read.File || copied.Entry.Start.Line != copied.Read.Start.Line {
		problem = problem.WithRelated(copied.Entry, "it goes into this entry")
	}
	problem.Code, problem.Detail = lint.EnvInOutput, "it may be a secret, and emitted files are shared and committed"
	return problem
}
