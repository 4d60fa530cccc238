package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/enforce"
)

func buildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build [POLICY...] --target TARGET [-o FILE] [-- CMD...]",
		Short: "Compile a policy to a file for another tool",
		Long: `Build lints the policy and writes it in a target's own format. Nothing is
written if lint finds an error, or the target has a gap that is not accepted.
` + targetList(),
		Example: `  cordonc build policy.hcl --target bwrap -o sandbox.sh
  cordonc build base.hcl ci.hcl --target oci -o config.json -- make test
  cordonc build policy.hcl --target sbpl --portable
  cordonc build policy.hcl --target docker --image python:3.13 -o run.sh
  cordonc build policy.hcl --target systemd --wrap -- /srv/app/server`,
	}
	var options cordonc.BuildOptions
	addChoice(cmd, &options.Target, "target", "the kind of file to write", targets.Names[compile.Target]()...)
	addChoice(cmd, &options.Format, "format", "the target's format", formatNames()...)
	destination := addOutputFlag(cmd)
	addGapFlag(cmd, &options.AcceptGaps, "accept the gap `NAME`, and write the file all the same", func() []enforce.Gap {
		if target, _, err := targets.Find(options.Target, ""); err == nil {
			return target.Gaps
		}
		return enforce.Gaps()
	})
	cmd.Flags().StringVar(&options.Image, "image", "", "start the container from `IMAGE`; docker and kubernetes need it")
	cmd.Flags().StringVar(&options.Name, "name", "", "give the container or Pod this `NAME`; for a patch, name its Deployment")
	cmd.Flags().BoolVar(&options.Wrap, "wrap", false, "start CMD with cordonc run inside the unit or container, which then enforces the whole policy")
	cmd.Flags().Func("volume", "give a Pod the files of a grant from `PATH=SOURCE`: claim:NAME, configmap:NAME, secret:NAME, empty or host", func(text string) error {
		volume, err := compile.ParseVolume(text)
		options.Volumes = append(options.Volumes, volume)
		return err
	})
	withoutFileCompletion(cmd, "image", "name")
	addHostFlags(cmd, &options.Host)
	flags := addPolicyFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		toStdout := destination.isStdout()
		switch {
		case options.Target == "":
			return errors.New("name a target: --target " + english.WordSeries(targets.Names[string](), "or"))
		case options.Format == cordonc.BPF && toStdout && isTerminal(os.Stdout):
			return errors.New("the bpf format is binary; pass -o FILE, or use --format asm")
		}
		if !toStdout {
			options.Host.ScriptDir = filepath.Dir(destination.name)
		}
		var files []string
		files, options.Command = splitCommand(cmd, args)
		source, err := flags.source(files)
		if err != nil {
			return err
		}
		built, err := cordonc.Build(cmd.Context(), source, options)
		if err != nil {
			return err
		}
		report(built.Warnings)
		if toStdout {
			return printResult(built.Bytes)
		}
		return writeOutput(destination.name, built)
	}
	return cmd
}

func targetList() (list string) {
	for _, target := range targets.All() {
		list += fmt.Sprintf("\n  %-10s %s", target.Name, target.Summary)
	}
	return list
}

func formatNames() (names []compile.Format) {
	for _, target := range targets.All() {
		for _, format := range target.Formats {
			if !slices.Contains(names, format.Name) {
				names = append(names, format.Name)
			}
		}
	}
	return names
}

func writeOutput(name string, built cordonc.Output) error {
	if existing, err := os.Stat(name); err == nil {
		for _, source := range built.Sources {
			if info, err := os.Stat(source); err == nil && os.SameFile(info, existing) {
				return fmt.Errorf("%s is part of the policy, and would be overwritten", name)
			}
		}
	}
	for _, file := range built.Beside {
		if err := atomicfile.Write(filepath.Join(filepath.Dir(name), file.Name), file.Bytes, 0o666); err != nil {
			return err
		}
	}
	perm := fs.FileMode(0o666)
	if built.Executable {
		perm = 0o777
	}
	return atomicfile.Write(name, built.Bytes, perm)
}
