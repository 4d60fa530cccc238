package policyfile

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
)

// Withhold replaces the problems in each file that must not be quoted with one error that shows
// none of its text. For such a file, hint says how to see them; for any other it returns "".
func Withhold(l diag.List, hint func(filename string) string) (kept diag.List) {
	seen := map[string]bool{}
	for _, d := range l {
		name := d.At.Filename()
		switch advice := hint(name); {
		case advice == "":
			d.Related = slices.DeleteFunc(slices.Clone(d.Related), func(r diag.Related) bool { return hint(r.At.Filename()) != "" })
			kept.Add(d)
		case !seen[name]:
			seen[name] = true
			d = diag.Errorf(diag.Range{File: &diag.File{Name: name}}, "this file is not valid, and is not quoted").WithHint("%s", advice)
			d.Detail = "a link or another file chose it, so a sandboxed command could have pointed that at a secret"
			kept.Add(d)
		}
	}
	return kept
}
