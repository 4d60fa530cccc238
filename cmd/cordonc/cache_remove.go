package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/projectcache"
)

func cacheRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove PROJECT... | --gone | --all",
		Short: "Remove the caches of some projects, of those that are gone, or of all",
		Long: `Remove deletes caches. A PROJECT is a directory, or the name that list shows for
an unknown one. A cache that a sandbox is using stays, and the status is then 1.

The logins and histories of coding agents stay, unless you pass --state.`,
		Example: `  cordonc cache remove .
  cordonc cache remove --gone`,
		ValidArgsFunction: completeDirs,
	}
	gone := cmd.Flags().Bool("gone", false, "remove the caches of projects that no longer exist")
	all := cmd.Flags().Bool("all", false, "remove every cache")
	state := cmd.Flags().Bool("state", false, "also remove the logins, settings and histories of coding agents")
	markExclusive(cmd, "gone", "all")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if (len(args) > 0) == (*gone || *all) || slices.Contains(args, "") {
			return errors.New("name projects, as in: cordonc cache remove .; or else pass --gone or --all")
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
