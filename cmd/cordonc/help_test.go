package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestEveryCommandHasAnExampleAndAPage(t *testing.T) {
	pages := t.TempDir()
	if status := execute([]string{"man", pages}); status != 0 {
		t.Fatalf("man ended with %d", status)
	}
	root := rootCommand(nil)
	for _, cmd := range append(subcommands(root), root) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()+" ") && !strings.HasSuffix(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s --help has no example of it", cmd.CommandPath())
		}
		if page, err := os.ReadFile(filepath.Join(pages, pageName(cmd)+".1")); err != nil || !strings.Contains(string(page), ".SH EXAMPLES") {
			t.Errorf("%s has no manual page: %v", cmd.CommandPath(), err)
		}
	}
}

func TestEveryFlagIsOnAPage(t *testing.T) {
	pages := t.TempDir()
	if status := execute([]string{"man", pages}); status != 0 {
		t.Fatalf("man ended with %d", status)
	}
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		page, _ := os.ReadFile(filepath.Join(pages, pageName(cmd)+".1"))
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(string(page), strings.ReplaceAll("--"+flag.Name, "-", `\-`)) {
				t.Errorf("no page has %s --%s", cmd.CommandPath(), flag.Name)
			}
		})
		for _, sub := range subcommands(cmd) {
			check(sub)
		}
	}
	check(rootCommand(nil))
}
