package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/internal/cli/lsp"
)

func lspCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lsp",
		Short: "Serve an editor as its language server",
		Long: `Lsp speaks the Language Server Protocol on standard input and output. It shows
errors and lint findings as you type, and completes, explains, formats and
fixes policies. An editor starts it; docs/editors.md has the settings.`,
		Example:           "  cordonc lsp",
		Args:              atMostArgs(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The settings above the current directory bind every policy, and an editor can be started anywhere.
			if err := os.Chdir("/"); err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			err := lsp.Serve(ctx, os.Stdin, os.Stdout, os.Stderr, version())
			if errors.Is(err, lsp.ErrNoShutdown) {
				return answerIsNo
			}
			return err
		},
	}
	cmd.Flags().Bool("stdio", false, "do nothing; some editors pass it")
	return cmd
}
