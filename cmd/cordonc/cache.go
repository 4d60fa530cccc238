package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/projectcache"
)

func cacheCommand() *cobra.Command {
	cmd := cacheListCommand()
	cmd.Use, cmd.Short = "cache", "List or remove the caches of sandboxes"
	cmd.Long = `The presets give each project's sandboxes a cache under ~/.cache/cordonc, and
keep the state of its coding agents under ~/.local/state/cordonc. With no
subcommand, cache lists both.`
	cmd.Example = `  cordonc cache list
  cordonc cache remove --gone`
	cmd.AddCommand(cacheListCommand(), cacheRemoveCommand())
	return cmd
}

func cacheListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List each cache with its size, last use and project",
		Long: `List shows each cache and each state, and whether its project still exists.
The project is unknown if only an emitted file or an older cordonc has used the
cache, until the next run there.`,
		Example: `  cordonc cache list
  cordonc cache list --format json`,
		Args:              atMostArgs(0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := textReport
	addChoice(cmd, &format, "format", "the form of the report", textReport, jsonReport)
	cmd.RunE = func(*cobra.Command, []string) error {
		_, caches, err := findCaches(nil, projectcache.Caches, projectcache.States)
		if err != nil {
			return err
		}
		for i := range caches {
			caches[i].Measure()
		}
		if format == jsonReport {
			text, err := jsonfmt.Indented(map[string][]projectcache.Cache{"caches": caches})
			return answer(text, err, false)
		}
		return printResult(cacheTable(caches))
	}
	return cmd
}

// findCaches also recognises the unrecorded caches of dirs and of the current directory.
func findCaches(dirs []string, kinds ...projectcache.Kind) (home string, caches []projectcache.Cache, err error) {
	machine, err := host.Local()
	if err != nil {
		return "", nil, err
	} else if machine.Home == "" {
		return "", nil, errors.New("cannot find the caches, because HOME is not set")
	}
	caches = []projectcache.Cache{}
	for _, kind := range kinds {
		found, err := kind.List(machine.Home, append(dirs, paths.Real(machine.Cwd))...)
		if err != nil {
			return "", nil, err
		}
		caches = append(caches, found...)
	}
	return machine.Home, caches, nil
}

func cacheTable(caches []projectcache.Cache) string {
	if len(caches) == 0 {
		return "there are no caches\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "KIND\tSIZE\tLAST USED\tSTATUS\tPROJECT")
	for _, cache := range caches {
		used := cache.LastUsed.Format("2006-01-02 15:04")
		if cache.InUse {
			used = "in use"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", cache.Kind, humanize.IBytes(uint64(cache.Size)), used, cache.Status, describeCache(cache))
	}
	_ = table.Flush()
	return text.String()
}

func describeCache(cache projectcache.Cache) string {
	text := cmp.Or(cache.Dir, cache.Name)
	if cache.OfScript() {
		text += " (portable script)"
	} else if cache.PolicyDir != cache.Dir {
		text += " (policy in " + cache.PolicyDir + ")"
	}
	return escape.Printable(text)
}
