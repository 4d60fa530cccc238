package remote

import (
	"io/fs"
	"strings"
	"testing"
)

var addresses = map[string]File{
	"git::https://example.org/sec/policies.git//base.hcl?ref=v1.4": {"https://example.org/sec/policies.git", "base.hcl", "v1.4"},
	"git::ssh://git@example.org:2222/p//a/../b/c.hcl?ref=team/x":   {"ssh://git@example.org:2222/p", "b/c.hcl", "team/x"},
	"git::git@example.org:sec/p.git//rules/":                       {"git@example.org:sec/p.git", "rules", ""},
	"git::file:///srv/my policies?ref=v1.0+a":                      {"file:///srv/my policies", ".", "v1.0+a"},

	"git::http://example.org/p//a.hcl":                    {},
	"git::ext::sh -c id//a.hcl":                           {},
	"git::https://me:secret@example.org/p//a.hcl":         {},
	"git::https://example.org/p//../a.hcl":                {},
	"git::https://example.org/p///etc/a.hcl":              {},
	"git::https://example.org/p?ref=v1//a.hcl":            {},
	"git::https://example.org/p//a.hcl?ref=":              {},
	"git::https://example.org/p//a.hcl?ref=v1&depth=1":    {},
	"git::https://example.org/p//a.hcl?ref=--upload-pack": {},
	"git::https://example.org/p//a.hcl?ref=a:b":           {},
	"git::https://example.org/p//a.hcl#v1":                {},
	"git::https://example.org/p//a\n.hcl":                 {},
	"git::ssh://-oProxyCommand=id/p//a.hcl":               {},
	"git::file://relative//a.hcl":                         {},
}

func TestParseAddress(t *testing.T) {
	for address, want := range addresses {
		if got, err := ParseAddress(address); (err != nil) != (want == File{}) || err == nil && got != want {
			t.Errorf("%q gives %#v, %v", address, got, err)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	for address := range addresses {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		file, err := ParseAddress(address)
		if err != nil {
			return
		}
		if !fs.ValidPath(file.Path) || schemeOf(file.Repository) == "" || strings.HasPrefix(file.Ref, "-") {
			t.Errorf("%q gives %#v", address, file)
		}
		if again, err := ParseAddress(file.Address()); len(file.Address()) <= MaxLength && (err != nil || again != file) {
			t.Errorf("%q is printed as %q, which gives %#v, %v", address, file.Address(), again, err)
		}
	})
}
