package requestmatch

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/diag"
)

func rulesOf(t testing.TB, texts ...string) (rules Rules) {
	t.Helper()
	for _, text := range texts {
		rule, err := ParseRule(diag.Name{Text: text})
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		rules = append(rules, rule)
	}
	return rules
}

var forwarded = map[string]string{
	"/": "/", "/a/": "/a/", "//a///b": "/a/b", "/a/./b/../c": "/a/c", "/../../a": "/a", "/a/b/..": "/a/", "/a/%2e%2E/b": "/b", "/a/...": "/a/...",
	"/%61%7e": "/a~", "/@s%2fp": "/@s%2Fp", "/%40s": "/%40s", "/é x": "/%C3%A9%20x", `/a\b#c`: "/a%5Cb%23c", "/a;v=1/b": "/a;v=1/b",
	"/a?b=/../%zz": "/a", "/100%25": "/100%25",
}

var malformed = map[string]string{
	"": "start", "*": "start", "http://example.org/": "start", "/%": "hexadecimal", "/%2": "hexadecimal", "/%+1": "hexadecimal", "/%u002e": "hexadecimal",
	"/a%00": "control", "/a\x00": "control", "/a%0d%0aX:%20y": "control", "/a%2500": "control", "/%c0%af": "UTF-8",
	"/a/..%2fb": "segment", "/a%2F..": "segment", "/a/..;/b": "segment", `/a/..\b`: "segment", "/a/%252e%252e/b": "segment", "/a/..%3F": "segment",
	"/" + strings.Repeat("a", longestPath): "longer", "/%" + strings.Repeat("25", 50): "too many",
}

func TestParsePath(t *testing.T) {
	for sent, want := range forwarded {
		if got, err := ParsePath(sent); err != nil || got.Escaped != want {
			t.Errorf("%q: got %q, %v, want %q", sent, got.Escaped, err, want)
		}
	}
	for sent, want := range malformed {
		if got, err := ParsePath(sent); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %.40q, %v, want an error with %q", sent, got.Escaped, err, want)
		}
	}
}

func TestMalformedRules(t *testing.T) {
	for text, want := range map[string]string{
		"/a": "method and a path", "GET /a b": "method and a path", "get /a": "capitals", "GET,POST /a": "capitals", "GET a": "start",
		"GET https://example.org/a": "start", "GET /a?b=1": "query", "GET /a**": "whole segment", "GET /a/../b": "segment", "GET /a;b": "disagree",
		"GET /%2a": "disagree", "GET /repos/{owner}": "wildcards", "GET /repos/:owner": "wildcards", "GET /" + strings.Repeat("a", longestRule): "longer",
	} {
		if _, err := ParseRule(diag.Name{Text: text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestMatching(t *testing.T) {
	// A request that only some servers would take for a match is denied by the rule, and not allowed by it.
	for rule, c := range map[string]struct{ always, sometimes, never string }{
		"GET /":         {"/ /?a //", "/;a", "/a"},
		"GET /**":       {"/ /a/b /@s%2fp /a;b", "", ""},
		"GET /a/**":     {"/a /a/ /a/b/c /a/b%2Fc /b/../a/b", "/A/b /a%2Fb /a;x/b /%2561/b", "/ab /a/../b /b/a"},
		"GET /a/*":      {"/a/b /a/b/ /a//b", `/a/b%2Fc /a/b\c /a/b%3F/c`, "/a /a/ /a/b/c"},
		"GET /*/keys":   {"/a/keys /a/%6beys", "/a/KEYS /a%2fkeys /a/keys;x /a%5Ckeys /a/keys%23x /a%252Fkeys /a/%E2%84%AAeys", "/keys /a/b/keys /a/keys2"},
		"GET /**/a*.js": {"/a.js /x/y/ab.js", "/x%2Fa.js", "/a/b.js /ba.js /a.js/x"},
		"GET /@s%2F*":   {"/@s%2fp /%40s%2Fp /@s/p", "/@s%2Fp%2Fq", "/@st%2Fp /@s"},
	} {
		rules := rulesOf(t, rule)
		for want, paths := range map[[2]bool]string{{true, true}: c.always, {false, true}: c.sometimes, {false, false}: c.never} {
			for sent := range strings.FieldsSeq(paths) {
				p, err := ParsePath(sent)
				if got := [2]bool{rules.Allowing("GET", p) != nil, rules.Denying("HEAD", p) != nil}; err != nil || got != want {
					t.Errorf("%s on %s: allows and denies %v, want %v (%v)", rule, sent, got, want, err)
				}
				if rules.Allowing("POST", p) != nil || rules.Denying("POST", p) != nil {
					t.Errorf("%s matches POST %s", rule, sent)
				}
			}
		}
	}
}

func FuzzParsePath(f *testing.F) {
	for _, table := range []map[string]string{forwarded, malformed} {
		for sent := range table {
			f.Add(sent[:min(len(sent), 200)])
		}
	}
	rules := rulesOf(f, "GET /a/**")
	f.Fuzz(func(t *testing.T, sent string) {
		p, err := ParsePath(sent)
		if err != nil {
			return
		}
		if again, err := ParsePath(p.Escaped); err != nil || again.Escaped != p.Escaped || !slices.Equal(again.readings, p.readings) {
			t.Fatalf("%q is forwarded as %q, which is then %q, %v", sent, p.Escaped, again.Escaped, err)
		}
		var to url.URL
		if p.Apply(&to); to.RequestURI() != p.Escaped {
			t.Fatalf("%q is judged, and net/url sends %q", p.Escaped, to.RequestURI())
		}
		// The standard library stands in for a server that decodes and cleans the path.
		inside := strings.HasPrefix(path.Clean(to.Path)+"/", "/a/")
		if rules.Allowing("GET", p) != nil && !inside || rules.Denying("GET", p) == nil && inside {
			t.Fatalf("%q is %q to a server, and the rule for /a/** disagrees", sent, path.Clean(to.Path))
		}
		if text, exists := ExactRule("GET", p); exists && rulesOf(t, text).Denying("GET", p) == nil {
			t.Fatalf("%q allows %q, and would not deny it", text, sent)
		}
	})
}
