package render

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// DiffRules describes the codes of [DiffFindings].
var DiffRules = map[string]string{
	string(policy.Wider):    "The change may allow something new.",
	string(policy.Narrower): "The change allows less.",
	string(policy.Neutral):  "The change allows neither more nor less.",
}

// DiffFindings gives each change on a line of today's files, named from the top of the repository, as annotations need.
func DiffFindings(comparisons []cordonc.Comparison) (findings diag.List) {
	top := repositoryOf(paths.RealAbs("."))
	for _, c := range comparisons {
		if c.Status == cordonc.Removed && len(c.Changes) == 0 {
			findings.Add(diag.Diagnostic{Level: diag.Note, Code: string(policy.Neutral), Message: "the policy is removed", At: fromTop(top, onLine(c.File, 1))})
		}
		for _, change := range c.Changes {
			finding := diag.Diagnostic{
				Level: directionLevels[change.Direction], Code: string(change.Direction), Message: change.String(), At: fromTop(top, place(top, c, change)),
			}
			if change.Before.File != nil {
				finding.Detail = "the old version decides at " + change.Before.String()
			}
			findings.Add(finding)
		}
	}
	return findings
}

// place returns the new line that is responsible, or else where the old one was, or else the top of the compared file.
func place(top string, c cordonc.Comparison, change cordonc.Change) diag.Range {
	// Only files of the repository itself can be annotated, not those of a submodule.
	usable := func(name string) bool {
		_, err := os.Stat(name)
		return err == nil && (name == c.File || repositoryOf(paths.RealAbs(filepath.Dir(name))) == top)
	}
	if at := change.After.InOwnFiles(); at.IsFile() && usable(at.Filename()) {
		return at
	}
	if old := change.Before.InOwnFiles(); old.IsFile() {
		name := old.Filename()
		if name == c.Former {
			name = c.File
		}
		if now, err := policyfile.ReadDecoded(name, policyfile.ReadRegular); err == nil && usable(name) {
			return onLine(name, nearestLine(old, now.Text))
		}
	}
	return onLine(c.File, 1)
}

// nearestLine returns where an old line is in a new text, or else the line after the last one above it that has remained.
func nearestLine(old diag.Range, text []byte) int {
	split := func(text []byte) [][]byte { return bytes.Split(bytes.TrimSuffix(text, []byte("\n")), []byte("\n")) }
	before, after := split(old.File.Text), split(text)
	for line := min(old.Start.Line, len(before)); line > 0; line-- {
		wanted := bytes.Fields(before[line-1])
		found := 0
		for i, candidate := range after {
			// Of equal lines, such as closing braces, the one that has moved least.
			if len(wanted) > 0 && slices.EqualFunc(wanted, bytes.Fields(candidate), bytes.Equal) && (found == 0 || i+1-line < line-found) {
				found = i + 1
			}
		}
		if found > 0 && line == old.Start.Line {
			return found
		} else if found > 0 {
			return min(found+1, len(after))
		}
	}
	return 1
}

func onLine(name string, line int) diag.Range {
	return diag.Range{File: &diag.File{Name: name}, Start: diag.Pos{Line: line}}
}

// repositoryOf returns the top of the work tree that contains a directory, or nothing.
func repositoryOf(dir string) string {
	for below := ""; dir != below; dir, below = filepath.Dir(dir), dir {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

func fromTop(top string, at diag.Range) diag.Range {
	name := at.Filename()
	relative, err := filepath.Rel(cmp.Or(top, paths.RealAbs(".")), filepath.Join(paths.RealAbs(filepath.Dir(name)), filepath.Base(name)))
	if err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	at.File, at.Start.Line = &diag.File{Name: name}, max(at.Start.Line, 1)
	return at
}
