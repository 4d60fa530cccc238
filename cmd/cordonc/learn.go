package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/cli/learn"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

func learnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [-o FILE] [FLAGS] -- CMD...",
		Short: "Run a trusted command, and write a policy under which it works",
		Long: `Learn runs the command with all your access to files and the network, so use it
only on a command that you trust. It then writes a short policy for what the
command did. Read it before you rely on it, above all the lines marked REVIEW.

What the policy flags say goes into the policy. --env, --unset-env and
--no-network also apply to this run.

Without -o the policy goes to stdout, and the command's own output to stderr.
The exit status is as for run.`,
		Example: `  cordonc learn -o policy.hcl -- make test
  cordonc learn --env CI=true --use secrets -- npm test`,
		Annotations: map[string]string{passesStatus: "true"},
	}
	output := cmd.Flags().StringP("output", "o", "", "write the policy to `FILE`")
	flags := addPolicyFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, command := splitCommand(cmd, args)
		if len(command) == 0 || len(files) > 0 {
			return errors.New("name the command after --, as in: cordonc learn -o policy.hcl -- make test")
		}
		judge, err := newDraftJudge(cmd.Context(), *output, command)
		if err != nil {
			return err
		}
		judge.config = flags.config
		given, err := judge.given(flags)
		if err != nil {
			return err
		}
		open, err := judge.resolve(cordonc.Source{Policies: []policy.Policy{given.Open()}})
		if err != nil {
			return err
		}
		trace := learn.NewTrace(open)
		traced := inForeground(open, command)
		if traced.Observe, traced.Trusted = trace.Observe, true; *output == "" {
			traced.Stdout = os.Stderr
		}
		result := traced.Run()
		report(run.Explain(result))
		if _, ran := errors.AsType[*run.ExitError](result); ran {
			report(diag.List{diag.Warningf(diag.Range{}, "the command failed, so the policy covers only what it did until then")})
		} else if result != nil {
			return exitStatus(run.Status(result))
		}

		trace.WithoutMounts, trace.Given = traced.UsedBackend() == run.Landlock, given
		text, err := trace.Policy(command, judge.file, judge)
		if err == nil && *output == "" {
			err = printResult(text)
		} else if err == nil {
			err = atomicfile.Write(*output, text, 0o644)
		}
		if err != nil {
			return err
		}
		return exitStatus(run.Status(result))
	}
	return cmd
}

// draftJudge is a [learn.Judge] for a policy that is to be saved as file.
type draftJudge struct {
	ctx     context.Context
	host    host.Host
	file    string
	config  string
	command []string
}

// newDraftJudge refuses an output that could not be written, or that somebody wrote by hand, before anything runs.
func newDraftJudge(ctx context.Context, output string, command []string) (j draftJudge, err error) {
	j = draftJudge{ctx: ctx, command: command}
	if j.host, err = host.Local(); err != nil {
		return j, err
	}
	if output == "" {
		output = "policy.hcl"
	} else if !policyfile.HCL.Reads(output) {
		return j, fmt.Errorf("%s would not be read as HCL; name a file that ends in .hcl", output)
	} else if info, err := os.Stat(output); err == nil && info.Size() > 0 {
		if saved, _ := policyfile.Read(output); !bytes.HasPrefix(saved, []byte(learn.Header)) {
			return j, fmt.Errorf("%s exists, and learn did not write it; remove it, or name another file", output)
		}
	}
	dir, err := filepath.Abs(filepath.Dir(output))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	j.file = filepath.Join(dir, filepath.Base(output))
	return j, err
}

// given returns what the flags say. A mistake in them is an error now, and not after the command has run.
func (j draftJudge) given(flags *policyFlags) (learn.Given, error) {
	source, err := flags.source(nil)
	if err == nil {
		_, err = j.resolve(source)
	}
	given := learn.Given{Flags: source.Flags, Presets: flags.presets}
	loader := lang.NewLoader(lang.Options{Host: j.host, Vars: source.Vars})
	for _, name := range source.Presets {
		if err == nil {
			_, err = loader.Preset(name.Text, name.At)
		}
	}
	given.Variables = slices.DeleteFunc(loader.PresetVariables(), func(variable lang.PresetVariable) bool {
		return !slices.ContainsFunc(source.Vars, func(flag lang.Var) bool { return flag.Name == variable.Name })
	})
	return given, err
}

func (j draftJudge) source(text []byte) cordonc.Source {
	return cordonc.Source{Files: []string{j.file}, Config: j.config, ReadFile: func(name string) ([]byte, error) {
		if name == j.file {
			return text, nil
		}
		return policyfile.Read(name)
	}}
}

func (j draftJudge) resolve(source cordonc.Source) (*policy.Resolved, error) {
	loaded, err := cordonc.Load(source, j.host)
	if err != nil {
		return nil, err
	}
	resolved, problems := loaded.Resolve(j.command, policy.SearchShallow)
	return resolved, problems.Err()
}

func (j draftJudge) Resolve(text []byte) (*policy.Resolved, error) { return j.resolve(j.source(text)) }

func (j draftJudge) Lint(text []byte) (diag.List, error) { return cordonc.Check(j.ctx, j.source(text)) }
