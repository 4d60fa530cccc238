package syntax

import (
	"testing"

	"github.com/cordonc/cordonc/internal/git/remote"
)

func TestParseRemote(t *testing.T) {
	for specifier, want := range map[string]remote.File{
		"git@example.org:team/lib/src/a.js":             {Repository: "git@example.org:team/lib", Path: "src/a.js", Ref: ""},
		"https://example.org/team/lib/a#v1":             {Repository: "https://example.org/team/lib", Path: "a", Ref: "v1"},
		"git+ssh://git@example.org/a/b/lib.git/x/../a":  {Repository: "ssh://git@example.org/a/b/lib.git", Path: "a", Ref: ""},
		"file:///srv/lib.git/a.js#feature/x":            {Repository: "file:///srv/lib.git", Path: "a.js", Ref: "feature/x"},
		"file:///srv/a/b/c/a.js":                        {},
		"https://example.org/team/lib":                  {},
		"https://example.org/lib.git/../a.js":           {},
		"https://example.org/lib.git//etc/a.js":         {},
		"https://example.org/lib.git/a#--upload-pack=x": {},
		"https://example.org/lib.git/a#main:refs/x":     {},
		"git://example.org/lib.git/a.js":                {},
		"--upload-pack=x://a.git/a.js":                  {},
	} {
		if got, err := ParseRemote(specifier); got != want || (err != nil) != (want == remote.File{}) {
			t.Errorf("%s: got %+v, %v", specifier, got, err)
		}
	}
}
