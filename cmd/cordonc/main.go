// Command cordonc compiles, lints and runs sandbox policies.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/interrupt"
	"github.com/cordonc/cordonc/internal/base/progress"
)

// exitStatus is an error that has been reported already, and only sets the status.
type exitStatus int

// The statuses of commands that run nothing.
const (
	answerIsNo exitStatus = 1
	failed     exitStatus = 2
)

// ownFailure is the status of any failure in a command that otherwise returns another program's.
const ownFailure exitStatus = 125

// passesStatus is the annotation of such a command.
const passesStatus = "passes-status"

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	spareSmallHeaps()
	interrupt.Enable()
	if canDraw(os.Stderr) {
		progress.ShowOn(os.Stderr)
	}
	os.Exit(int(execute(os.Args[1:])))
}

func execute(args []string) exitStatus {
	cmd, err := rootCommand(args).ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	if status, reported := errors.AsType[exitStatus](err); reported {
		return status
	}
	status := failed
	if problems, refused := errors.AsType[diag.List](err); refused {
		report(problems)
		status = answerIsNo
	} else {
		reportFailure(err)
	}
	if cmd.Annotations[passesStatus] != "" {
		return ownFailure
	}
	return status
}

func rootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "cordonc",
		Short: "Compile, lint and run sandbox policies",
		Long: `cordonc compiles one sandbox policy to bubblewrap, an OCI spec, seccomp,
macOS's SBPL, systemd, Docker or Kubernetes, says what each of them cannot
enforce, and runs commands under it.`,
		Example: `  cordonc run --rw . -- make test
  cordonc build policy.hcl --target bwrap -o sandbox.sh`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(args)
	root.SetVersionTemplate("cordonc {{.Version}}\n")
	root.SetUsageFunc(withPlainSwitches(root.UsageFunc()))
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(commandsFor(args)...)
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Example = `  source <(cordonc completion bash)
  cordonc completion fish >~/.config/fish/completions/cordonc.fish`
	// cobra checks the arguments only of a command that runs.
	completion.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Args = func(_ *cobra.Command, topic []string) error {
		found, rest, err := root.Find(topic)
		if err != nil {
			return err
		}
		return cobra.NoArgs(found, rest)
	}
	return root
}

// commandsFor returns the command that the first argument names, or else all of them. Defining every flag would slow each start.
func commandsFor(args []string) (commands []*cobra.Command) {
	byName := map[string]func() *cobra.Command{
		"build": buildCommand, "diff": diffCommand, "explain": explainCommand, "fmt": fmtCommand, "golden": goldenCommand,
		"import": importCommand, "init": initCommand, "lint": lintCommand, "lsp": lspCommand, "merge": mergeCommand,
		"presets": presetsCommand, "test": testCommand, "vendor": vendorCommand, "version": versionCommand,
	}
	if runtime.GOOS != "windows" {
		maps.Copy(byName, map[string]func() *cobra.Command{
			"cache": cacheCommand, "doctor": doctorCommand, "eval": evalCommand, "learn": learnCommand, "run": runCommand,
		})
	}
	if len(args) > 0 && byName[args[0]] != nil {
		return []*cobra.Command{byName[args[0]]()}
	}
	for _, command := range byName {
		commands = append(commands, command())
	}
	return append(commands, manCommand()) // It documents all the others.
}

// withPlainSwitches keeps pflag from listing every switch as --name[=true|false].
func withPlainSwitches(usage func(*cobra.Command) error) func(*cobra.Command) error {
	const noise = "[=true|false]"
	return func(cmd *cobra.Command) error {
		var text strings.Builder
		out := cmd.OutOrStderr()
		cmd.SetOut(&text)
		err := usage(cmd)
		cmd.SetOut(out)
		fmt.Fprint(out, strings.ReplaceAll(text.String(), noise, strings.Repeat(" ", len(noise))))
		return err
	}
}
