package syntax

import "testing"

func TestParseRemote(t *testing.T) {
	for specifier, want := range map[string]Remote{
		"git@example.org:team/lib/src/a.js":             {"git@example.org:team/lib", "src/a.js", ""},
		"https://example.org/team/lib/a#v1":             {"https://example.org/team/lib", "a", "v1"},
		"git+ssh://git@example.org/a/b/lib.git/x/../a":  {"ssh://git@example.org/a/b/lib.git", "a", ""},
		"file:///srv/lib.git/a.js#feature/x":            {"file:///srv/lib.git", "a.js", "feature/x"},
		"file:///srv/a/b/c/a.js":                        {},
		"https://example.org/team/lib":                  {},
		"https://example.org/lib.git/../a.js":           {},
		"https://example.org/lib.git//etc/a.js":         {},
		"https://example.org/lib.git/a#--upload-pack=x": {},
		"https://example.org/lib.git/a#main:refs/x":     {},
		"git://example.org/lib.git/a.js":                {},
		"--upload-pack=x://a.git/a.js":                  {},
	} {
		if got, err := ParseRemote(specifier); got != want || (err != nil) != (want == Remote{}) {
			t.Errorf("%s: got %+v, %v", specifier, got, err)
		}
	}
}
