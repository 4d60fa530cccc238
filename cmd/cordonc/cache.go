package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/projectcache"
)

func cacheCommand() *cobra.Command {
	cmd := cacheListCommand()
	cmd.Use, cmd.Short = "cache", "List or remove the caches of sandboxes"
	cmd.Long = `The presets give each project's sandboxes a cache under ~/.cache/cordonc.
With no subcommand, cache lists them.`
	cmd.Example = `  cordonc cache list
  cordonc cache remove --gone`
	cmd.AddCommand(cacheListCommand(), cacheRemoveCommand())
	return cmd
}

func cacheListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List each cache with its size, last use and project",
		Long: `List shows each cache under ~/.cache/cordonc, and whether its project still exists.
The project is unknown if only an emitted file or an older cordonc has used the
cache, until the next run there.`,
		Example: `  cordonc cache list
  cordonc cache list --format json`,
		Args: cobra.NoArgs,
	}
	format := textReport
	addChoice(cmd, &format, "format", "the form of the list", textReport, jsonReport)
	cmd.RunE = func(*cobra.Command, []string) error {
		_, caches, err := findCaches(nil)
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
func findCaches(dirs []string) (home string, caches []projectcache.Cache, err error) {
	machine, err := host.Local()
	if err != nil {
		return "", nil, err
	} else if machine.Home == "" {
		return "", nil, errors.New("cannot find the caches, because HOME is not set")
	}
	caches, err = projectcache.List(machine.Home, append(dirs, paths.Real(machine.Cwd))...)
	return machine.Home, caches, err
}

func cacheTable(caches []projectcache.Cache) string {
	if len(caches) == 0 {
		return "there are no caches\n"
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SIZE\tLAST USED\tSTATUS\tPROJECT")
	for _, cache := range caches {
		used := cache.LastUsed.Format("2006-01-02 15:04")
		if cache.InUse {
			used = "in use"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", humanize.IBytes(uint64(cache.Size)), used, cache.Status, describeCache(cache))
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

func cacheRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove PROJECT... | --gone | --all",
		Short: "Remove the caches of some projects, of those that are gone, or of all",
		Long: `Remove deletes caches. A PROJECT is a directory, or the name that list shows for
an unknown one. A cache that a sandbox is using stays, and the status is then 1.

The logins and histories of agents are not in these caches, and stay.`,
		Example: `  cordonc cache remove .
  cordonc cache remove --gone`,
	}
	gone := cmd.Flags().Bool("gone", false, "remove the caches of projects that no longer exist")
	all := cmd.Flags().Bool("all", false, "remove every cache")
	cmd.MarkFlagsMutuallyExclusive("gone", "all")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if (len(args) > 0) == (*gone || *all) || slices.Contains(args, "") {
			return errors.New(`name projects, as in "cordonc cache remove .", or else pass --gone or --all`)
		}
		dirs := lists.Map(args, paths.RealAbs)
		home, caches, err := findCaches(dirs)
		if err != nil {
			return err
		}
		chosen := map[string]bool{}
		for i, arg := range args {
			found := false
			for _, cache := range caches {
				if arg == cache.Name || dirs[i] == cache.Path || cache.BelongsTo(dirs[i]) {
					chosen[cache.Name], found = true, true
				}
			}
			if !found {
				return fmt.Errorf("%s has no cache; see cordonc cache list", arg)
			}
		}
		return removeCaches(home, slices.DeleteFunc(caches, func(cache projectcache.Cache) bool {
			return !*all && !chosen[cache.Name] && (!*gone || cache.Status != projectcache.Gone)
		}))
	}
	return cmd
}

func removeCaches(home string, caches []projectcache.Cache) error {
	var removed strings.Builder
	var failures []error
	anyInUse := false
	for _, cache := range caches {
		switch err := cache.Discard(); {
		case errors.Is(err, projectcache.ErrInUse):
			anyInUse = true
			fmt.Fprintf(os.Stderr, "cordonc: kept the cache of %s: %v\n", describeCache(cache), err)
		case err != nil:
			failures = append(failures, fmt.Errorf("cannot remove the cache of %s: %w", describeCache(cache), err))
		default:
			fmt.Fprintf(&removed, "removed the cache of %s\n", describeCache(cache))
		}
	}
	if err := errors.Join(append(failures, projectcache.Sweep(home), printResult(removed.String()))...); err != nil {
		return err
	}
	return answer(nil, nil, anyInUse)
}
