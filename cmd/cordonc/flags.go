package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// policyFlags are the flags of every command that takes POLICY...
type policyFlags struct {
	presets, readOnly, readWrite, env, unsetEnv, vars []string
	allowHosts                                        []string
	allowNetwork, noNetwork                           bool
	config                                            string
}

func addPolicyFlags(cmd *cobra.Command) *policyFlags {
	var f policyFlags
	flags := cmd.Flags()
	flags.StringArrayVar(&f.presets, "use", nil, "add a `PRESET`")
	flags.StringArrayVar(&f.readOnly, "ro", nil, "grant a `PATH` read-only")
	flags.StringArrayVar(&f.readWrite, "rw", nil, "grant a `PATH` read-write")
	flags.BoolVar(&f.allowNetwork, "allow-network", false, "open the network")
	flags.StringArrayVar(&f.allowHosts, "allow-host", nil, "allow connections to a `HOST`, with :PORT if only one is meant")
	flags.BoolVar(&f.noNetwork, "no-network", false, "close the network, whatever the files say")
	flags.StringArrayVar(&f.env, "env", nil, "set a variable of the command, as `K=V`")
	flags.StringArrayVar(&f.unsetEnv, "unset-env", nil, "remove the variable `K`")
	addVarFlag(cmd, &f.vars)
	addConfigFlag(cmd, &f.config)
	markExclusive(cmd, "allow-network", "no-network")
	markExclusive(cmd, "allow-host", "no-network")
	_ = cmd.RegisterFlagCompletionFunc("use", completePreset)
	withoutFileCompletion(cmd, "allow-host", "env", "unset-env")
	return &f
}

func addConfigFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "config", "", "take settings from `FILE`; all ceilings and required lint rules still apply")
}

func addBackendFlag(cmd *cobra.Command, backend *run.Backend) {
	addChoice(cmd, backend, "backend", "what builds the sandbox on Linux", run.Backends(host.Linux)...)
}

// addRunGapFlag adds --accept-gap to a command that starts a sandbox.
func addRunGapFlag(cmd *cobra.Command, names *[]string) {
	addGapFlag(cmd, names, "accept the gap `NAME`, even where its entries could be enforced", func() []enforce.Gap {
		return slices.DeleteFunc(enforce.Gaps(), func(gap enforce.Gap) bool { return !gap.UnderRun })
	})
}

// addGapFlag adds --accept-gap. offered returns the gaps that a shell completes.
func addGapFlag(cmd *cobra.Command, names *[]string, usage string, offered func() []enforce.Gap) {
	cmd.Flags().StringArrayVar(names, "accept-gap", nil, usage)
	_ = cmd.RegisterFlagCompletionFunc("accept-gap", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return lists.Map(offered(), func(gap enforce.Gap) string { return cobra.CompletionWithDesc(string(gap.Name), gap.Risk) }), cobra.ShellCompDirectiveNoFileComp
	})
}

// source returns the policy that the files and flags describe.
func (f *policyFlags) source(files []string) (cordonc.Source, error) {
	source := cordonc.Source{Files: files, Config: f.config}
	flags := &source.Flags
	for _, name := range f.presets {
		source.Presets = append(source.Presets, diag.Name{Text: name, At: diag.Flag("use", name)})
	}
	grant := func(kind policy.GrantKind, flag string, paths []string) {
		for _, path := range paths {
			entry := policy.Path{Text: filepath.ToSlash(path), At: diag.Flag(flag, path)}
			flags.Grants = append(flags.Grants, policy.Grant{Kind: kind, Path: entry, Origin: policy.FromFlag, Body: "command line"})
		}
	}
	grant(policy.ReadOnly, "ro", f.readOnly)
	grant(policy.ReadWrite, "rw", f.readWrite)
	if f.allowNetwork {
		flags.AllowNetwork = policy.Switch{Set: true, On: true, At: diag.Flag("allow-network", "")}
	} else if f.noNetwork {
		flags.AllowNetwork = policy.Switch{Set: true, At: diag.Flag("no-network", "")}
	}
	for _, pattern := range f.allowHosts {
		flags.AllowHosts = append(flags.AllowHosts, diag.Name{Text: pattern, At: diag.Flag("allow-host", pattern)})
	}
	for _, name := range f.unsetEnv {
		flags.UnsetEnv = append(flags.UnsetEnv, diag.Name{Text: name, At: diag.Flag("unset-env", name)})
	}
	// A place never shows the value, which may be a secret.
	for _, pair := range f.env {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return source, errors.New("--env takes K=V")
		}
		flags.Env = append(flags.Env, policy.EnvVar{Name: name, Value: value, At: diag.Flag("env", name+"=...")})
	}
	var err error
	if source.Vars, err = parseVars(f.vars); err != nil {
		return source, err
	}
	for _, name := range files {
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			return source, fmt.Errorf("%s is a directory; name a policy file in it", name)
		}
	}
	return source, nil
}

func addVarFlag(cmd *cobra.Command, pairs *[]string) {
	cmd.Flags().StringArrayVar(pairs, "var", nil, "set a variable of the policy, as `K=V`")
	withoutFileCompletion(cmd, "var")
}

func parseVars(pairs []string) (vars []lang.Var, err error) {
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, errors.New("--var takes K=V")
		}
		vars = append(vars, lang.Var{Name: name, Value: value, At: diag.Flag("var", name+"=...")})
	}
	return vars, nil
}

// splitCommand returns the arguments before and after "--".
func splitCommand(cmd *cobra.Command, args []string) (files, command []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// addHostFlags adds the flags that say which machine a policy is resolved for.
func addHostFlags(cmd *cobra.Command, options *cordonc.HostOptions) {
	cmd.Flags().BoolVar(&options.Portable, "portable", false, "ignore this machine's files, so that every machine writes the same bytes")
	cmd.Flags().StringVar(&options.Home, "home", "", "the home `DIR` on the machine that runs the sandbox")
	cmd.Flags().StringVar(&options.Root, "root", "", "the policy's `DIR` on the machine that runs the sandbox")
	_, _ = cmd.MarkFlagDirname("home"), cmd.MarkFlagDirname("root")
	addChoice(cmd, &options.Arch, "arch", "the processor", host.AMD64, host.ARM64)
}
