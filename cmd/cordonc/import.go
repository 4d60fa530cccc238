package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/cli/importer"
	"github.com/cordonc/cordonc/internal/policyfile"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import --from srt|bwrap FILE [-o FILE]",
		Short: "Turn the configuration of another sandbox into a policy",
		Long: `Import prints a policy that allows what FILE allows. It runs nothing in FILE.

  srt     the settings of Anthropic's sandbox runtime, or those of Claude Code
  bwrap   a shell script that starts bubblewrap, or its arguments as a JSON list

What a policy cannot say becomes a comment and a warning. If that loses a
restriction, the policy is still written, and the exit status is 1. An unknown
key or option also exits 1, and writes nothing. With -o, import overwrites only
a policy that it wrote itself.`,
		Example: `  cordonc import --from srt ~/.srt-settings.json -o policy.hcl
  cordonc import --from srt .claude/settings.json
  cordonc import --from bwrap sandbox.sh`,
	}
	var format importer.Format
	addChoice(cmd, &format, "from", "the format of FILE", importer.SRT, importer.Bwrap)
	output := addOutputFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case format == "" || len(args) != 1:
			return errors.New("name a format and one file, as in: cordonc import --from bwrap sandbox.sh")
		case !output.isStdout() && paths.RealAbs(output.name) == paths.RealAbs(args[0]):
			return errors.New("-o names the file that is being imported")
		}
		if err := output.checkForPolicy("import", importer.Header); err != nil {
			return err
		}
		saved, err := policyfile.Read(args[0])
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", args[0], policyfile.Cause(err))
		}
		h, err := host.Local()
		if err != nil {
			return err
		}
		var result importer.Result
		file, problems := policyfile.Decode(args[0], saved)
		if err = problems.Err(); err == nil {
			checker := draftChecker{ctx: cmd.Context(), file: filepath.Join(h.Cwd, "imported.hcl")}
			result, err = importer.Import(format, file, h, checker.Lint)
		}
		if err != nil {
			return err
		}
		report(result.Warnings)
		return answer(nil, output.writePolicy(result.Text), result.Weaker)
	}
	return cmd
}
