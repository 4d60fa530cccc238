package gitinfo

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxConditionStars bounds the time that matching a condition can take.
const maxConditionStars = 6

// applies reports whether git follows an include in file, in a repository as it is now.
func (rd *reader) applies(r Repository, include setting, file string) bool {
	if include.key == "include.path" {
		return true
	}
	if rd.charge(&rd.conditions, 1, maxConditions, file, "conditions"); rd.err != nil {
		return false
	}
	kind, pattern, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(include.key, "includeif."), ".path"), ":")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	matches := func(name string) bool {
		// Git's patterns have no braces.
		plain := strings.NewReplacer("{", `\{`, "}", `\}`).Replace(pattern)
		return len(name) <= maxSection && strings.Count(pattern, "*") <= maxConditionStars && doublestar.MatchUnvalidated(plain, name)
	}
	switch kind {
	case "gitdir", "gitdir/i":
		if rest, inHome := strings.CutPrefix(pattern, "~/"); inHome {
			pattern = from(follow(r.host, "/", r.host.Home), rest)
		} else if rest, beside := strings.CutPrefix(pattern, "./"); beside {
			pattern = from(path.Dir(follow(r.host, "/", file)), rest)
		} else if !path.IsAbs(pattern) {
			pattern = "/**/" + pattern
		}
		if kind == "gitdir/i" {
			pattern = strings.ToLower(pattern)
			return matches(strings.ToLower(r.GitDir))
		}
		return matches(r.GitDir)
	case "onbranch":
		branch, found := strings.CutPrefix(r.line(r.GitDir+"/HEAD"), "ref: refs/heads/")
		return found && matches(branch)
	case "hasconfig":
		pattern = strings.TrimPrefix(pattern, "remote.*.url:")
		return slices.ContainsFunc(rd.config(r.CommonDir+"/config"), func(s setting) bool {
			return strings.HasPrefix(s.key, "remote.") && strings.HasSuffix(s.key, ".url") && matches(s.value)
		})
	}
	return false
}
