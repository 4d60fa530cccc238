package seatbelt

import (
	"strings"
	"testing"
)

// The first rows are what users of Seatbelt have measured about the order of rules.
func TestDecisions(t *testing.T) {
	file := func(operation, path string) Request { return Request{Operation: operation, Path: path} }
	for _, c := range []struct {
		rules   string
		request Request
		want    bool
	}{
		{`(allow file-read* X) (deny file-read* X)`, file("file-read-data", "/a/b"), false},
		{`(deny file-read* X) (allow file-read* X)`, file("file-read-data", "/a/b"), true},
		{`(allow file-read-metadata X) (deny file-read* X)`, file("file-read-metadata", "/a/b"), true},
		{`(deny file-read* X) (allow file-read-metadata X)`, file("file-read-metadata", "/a/b"), true},
		{`(allow file-read-metadata X) (deny file-read* X)`, file("file-read-data", "/a/b"), false},
		{`(deny file-write-unlink X) (allow file-write* X)`, file("file-write-unlink", "/a/b"), false},
		{`(deny file-write-unlink X) (allow file-write* X)`, file("file-write-data", "/a/b"), true},
		{`(deny network-outbound X) (allow network-outbound)`, file("network-outbound", "/a/b"), false},
		{`(allow network-outbound) (deny network-outbound X)`, file("network-outbound", "/a/b"), false},
		{`(allow network-outbound) (deny network-outbound X)`, file("network-outbound", "/b"), true},
		{`(allow file-read-metadata) (deny file-read* X)`, file("file-read-metadata", "/a/b"), true},

		{``, file("file-read-data", "/a"), false},
		{`(deny default)`, file("file-map-executable", "/a"), true},
		{`(allow network-inbound)`, file("network-bind", "/a"), true},
		{`(allow file-read* X)`, file("file-read-data", "/ab"), false},
		{`(allow file-read* X)`, file("file-read-data", "/A"), true},
		{`(allow file-read* (subpath "/a/../a"))`, file("file-read-data", "/a"), false},
		{`(allow file-read* (literal "/b") X)`, file("file-read-data", "/a"), true},
		{`(allow file-read* (require-all X (require-not (regex "\\.c$"))))`, file("file-read-data", "/a/b.c"), false},
		{`(allow file-read* (require-all X (require-not (regex "\\.c$"))))`, file("file-read-data", "/a/bc"), true},
		{`(allow network-outbound (local ip "localhost:*"))`, Request{Operation: "network-outbound", Protocol: "tcp", Remote: "example.org:443"}, true},
	} {
		profile, err := Parse("(version 1)" + strings.ReplaceAll(c.rules, "X", `(subpath "/a")`))
		if err != nil {
			t.Fatalf("%s: %v", c.rules, err)
		}
		if got := profile.Allows(c.request); got != c.want {
			t.Errorf("%s: allows %+v = %v, want %v", c.rules, c.request, got, c.want)
		}
	}
}

func TestRejectedProfiles(t *testing.T) {
	if _, err := Parse(`(deny default)`); err == nil {
		t.Error("a profile without a version was read")
	}
	for _, rules := range []string{
		`(begin (deny default)`, `(allow file-reed*)`, `(allow (literal "/"))`, `(allow file-read* (glob "/"))`,
		`(allow mach-lookup (literal "/"))`, `(allow file-read* (require-any))`, `(allow file-read* (regex "(?:a)"))`,
		`(allow file-read* (literal "/\u00e9"))`, `(allow network-outbound (remote tcp "127.0.0.1:80"))`,
		`(allow file-read* (literal "/` + strings.Repeat("a", maxStringBytes) + `"))`,
	} {
		if _, err := Parse("(version 1)" + rules); err == nil {
			t.Errorf("%.60s was read", rules)
		}
	}
}
