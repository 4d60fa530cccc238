package lang

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
)

// etcFiles is etc_files(patterns), for configuration whose name holds a version. It finds nothing on another machine.
func etcFiles(s *scope, args []value) cty.Value {
	patterns, ok := s.texts(args[0])
	if !ok {
		return cty.DynamicVal
	}
	listings := map[string][]host.Entry{}
	matching := func(dir, pattern string) (matches []host.Entry) {
		entries, listed := listings[dir]
		if !listed {
			entries, _ = s.machine.Files.ReadDir(dir) // What cannot be listed has no matches.
			listings[dir] = entries
		}
		s.spend(args[0].at, callSteps+len(entries))
		start := pattern[:strings.IndexAny(pattern+"*", `*?[\`)]
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name, start) {
				continue // Every run looks through /etc, and this is much quicker than Match.
			}
			if matched, _ := path.Match(pattern, entry.Name); matched {
				matches = append(matches, host.Entry{Name: path.Join(dir, entry.Name), Kind: entry.Kind})
			}
		}
		return matches
	}

	var names []string
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || !fs.ValidPath(pattern) {
			return s.fail(diag.Errorf(args[0].at, "%q is not a pattern below /etc", pattern).WithHint(`write it like "python3*/sitecustomize.py"`))
		}
		if !s.Host.Local {
			continue
		}
		found := []host.Entry{{Name: "/etc", Kind: host.Dir}}
		for part := range strings.SplitSeq(pattern, "/") {
			var below []host.Entry
			for _, dir := range found {
				if dir.Kind == host.Dir {
					below = append(below, matching(dir.Name, part)...)
				}
			}
			found = below
		}
		// A link could lead to a secret.
		for _, entry := range found {
			if entry.Kind == host.File || entry.Kind == host.Dir {
				names = append(names, entry.Name)
			}
		}
	}
	slices.Sort(names)
	return stringTuple(names)
}
