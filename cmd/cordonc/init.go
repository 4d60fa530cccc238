package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/interrupt"
	"github.com/cordonc/cordonc/internal/cli/starter"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a first policy for a project",
		Long: `Init looks at which files a project has, and writes a policy.hcl with the presets
for its tools. The project is writable, and the network is closed. It never
overwrites a file, and writes nothing if lint finds an error.`,
		Example: `  cordonc init
  cordonc init services/api`,
		Args:              atMostArgs(1),
		ValidArgsFunction: completeDirs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return initProject(cmd.Context(), append(args, ".")[0])
		},
	}
}

func initProject(ctx context.Context, dir string) error {
	name := filepath.Join(dir, "policy.hcl")
	for _, existing := range []string{name, filepath.Join(dir, "cordon.hcl")} {
		if _, err := os.Lstat(existing); err == nil {
			return fmt.Errorf("%s exists already, and init never overwrites a policy", existing)
		}
	}
	h, err := host.Local()
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	first, err := starter.For(h, filepath.ToSlash(absolute))
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", dir, errors.Unwrap(err))
	}
	unsaved := func(string) ([]byte, error) { return []byte(first.Text), nil }
	findings, err := cordonc.Check(ctx, cordonc.Source{Files: []string{name}, ReadFile: unsaved})
	if err = errors.Join(err, findings.Err()); err != nil {
		return err
	}
	if err := createFile(ctx, name, first.Text); err != nil {
		return err
	}
	report(findings)
	// From anywhere else, the command would start outside the project.
	where := ""
	if filepath.ToSlash(absolute) != h.Cwd {
		where = ", from that directory"
	}
	return printResult(fmt.Sprintf(initDone, escape.Printable(name), strings.Join(first.Presets, ", "), where, first.Command, buildFlags(h)))
}

const initDone = `Wrote %s, with the presets %s. Try it%s:
  cordonc run policy.hcl -- %s
  cordonc test
  cordonc build policy.hcl %s
Building for another system also needs --home DIR and --root DIR, or --portable.
`

// buildFlags choose a target that the host builds with nothing more said.
func buildFlags(h host.Host) string {
	switch h.OS {
	case host.Linux:
		return "--target bwrap"
	case host.Darwin:
		return "--target sbpl"
	}
	return "--target sbpl --portable"
}

// createFile fails if anything has the name, and leaves no part of a file behind.
func createFile(ctx context.Context, name, text string) error {
	_, release := interrupt.Hold(ctx)
	defer release()
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}
