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
		Args: cobra.NoArgs,
	}
	format := textReport
	addChoice(cmd, &format, "format", "the form of the list", textReport, jsonReport)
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

func cacheRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove PROJECT... | --gone | --all",
		Short: "Remove the caches of some projects, of those that are gone, or of all",
		Long: `Remove deletes caches. A PROJECT is a directory, or the name that list shows for
an unknown one. A cache that a sandbox is using stays, and the status is then 1.

The logins and histories of coding agents stay, unless you pass --state.`,
		Example: `  cordonc cache remove .
  cordonc cache remove --gone`,
	}
	gone := cmd.Flags().Bool("gone", false, "remove the caches of projects that no longer exist")
	all := cmd.Flags().Bool("all", false, "remove every cache")
	state := cmd.Flags().Bool("state", false, "also remove the logins, settings and histories of coding agents")
	cmd.MarkFlagsMutuallyExclusive("gone", "all")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if (len(args) > 0) == (*gone || *all) || slices.Contains(args, "") {
			return errors.New(`name projects, as in "cordonc cache remove .", or else pass --gone or --all`)
		}
		dirs := lists.Map(args, paths.RealAbs)
		kinds := []projectcache.Kind{projectcache.Caches}
		if *state {
			kinds = append(kinds, projectcache.States)
		}
		home, caches, err := findCaches(dirs, kinds...)
		if err != nil {
			return err
		}
		chosen := map[string]bool{}
		for i, arg := range args {
			found := false
			for _, cache := range caches {
				if arg == cache.Name || dirs[i] == cache.Path || cache.BelongsTo(dirs[i]) {
					chosen[cache.Path], found = true, true
				}
			}
			if !found {
				return fmt.Errorf("%s has no cache; see cordonc cache list", arg)
			}
		}
		return removeCaches(home, slices.DeleteFunc(caches, func(cache projectcache.Cache) bool {
			return !*all && !chosen[cache.Path] && (!*gone || cache.Status != projectcache.Gone)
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
			fmt.Fprintf(os.Stderr, "cordonc: kept the %s of %s: %v\n", cache.Kind, describeCache(cache), err)
		case err != nil:
			failures = append(failures, fmt.Errorf("cannot remove the %s of %s: %w", cache.Kind, describeCache(cache), err))
		default:
			fmt.Fprintf(&removed, "removed the %s of %s\n", cache.Kind, describeCache(cache))
		}
	}
	if err := errors.Join(append(failures, projectcache.Caches.Sweep(home), projectcache.States.Sweep(home), printResult(removed.String()))...); err != nil {
		return err
	}
	return answer(nil, nil, anyInUse)
}
