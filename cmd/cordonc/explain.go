package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/cli/render"
	"github.com/cordonc/cordonc/policy"
)

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain [POLICY...] [QUESTION] [--target TARGET [--wrap]] [-- CMD]",
		Short: "Say what a policy allows, and why",
		Long: `Explain answers one question with the lines that decide it, and exits 1 if the
answer is no. A question about a path is about the file on your machine, so the
answer is no where the sandbox has private scratch space in its place. With no
question, it shows the whole sandbox.

With --target, each entry is marked as enforced, left to the launcher, closed
except under run, outside the target's domain, or a gap.`,
		Example: `  cordonc explain policy.hcl
  cordonc explain policy.hcl --read ~/.ssh/id_ed25519
  cordonc explain policy.hcl --request 'GET https://api.example.org/repos/a'
  cordonc explain policy.hcl --syscall 'socket(AF_INET6)'
  cordonc explain policy.hcl --target sbpl`,
	}
	var options cordonc.ExplainOptions
	usage := map[policy.Action]string{
		policy.Reading: "ask whether `PATH` can be read", policy.Writing: "ask whether `PATH` can be written",
		policy.Connecting: "ask whether `HOST:PORT`, or the socket at a path, can be reached", policy.Calling: "ask whether the call `NAME` can be made",
		policy.Requesting: "ask whether the HTTP request `'METHOD URL'` can be made",
	}
	for action, text := range usage {
		cmd.Flags().Func(string(action), text, func(subject string) error {
			if options.Question.Action != "" {
				return errors.New("ask one question at a time")
			}
			options.Question = policy.Question{Action: action, Subject: policy.Path{Text: subject, At: diag.Flag(string(action), subject)}}
			return nil
		})
	}
	withoutFileCompletion(cmd, string(policy.Calling), string(policy.Requesting))
	addChoice(cmd, &options.Target, "target", "mark each entry for a target", targets.Names[compile.Target]()...)
	cmd.Flags().BoolVar(&options.Wrap, "wrap", false, "mark the entries for the target as build --wrap writes it")
	format := textReport
	addChoice(cmd, &format, "format", "the form of the report", textReport, jsonReport)
	addHostFlags(cmd, &options.Host)
	flags := addPolicyFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// A mistyped question must not look like a refusal.
		if problems := options.Question.Validate(); options.Question.Action != "" && problems.Reaches(diag.Error) {
			report(problems)
			return failed
		}
		var files []string
		files, options.Command = splitCommand(cmd, args)
		source, err := flags.source(files)
		if err != nil {
			return err
		}
		explanation, err := cordonc.Explain(source, options)
		if err != nil {
			return err
		}
		report(explanation.Warnings)
		text := []byte(render.ExplanationText(explanation, styleOf(os.Stdout)))
		if format == jsonReport {
			text, err = render.ExplanationJSON(explanation)
		}
		return answer(text, err, explanation.Answer != nil && explanation.Answer.Verdict != policy.Allow)
	}
	return cmd
}
