package credential

import (
	"strings"
	"testing"
)

func TestInVariable(t *testing.T) {
	for assignment, want := range map[string]bool{
		"A=https://ada:1234?dummy@a.org":             true,
		"A=https://a.org:8080?x=https://ada:dummy@b": true,
		"A=https://a.org:8080?password=dummy@b":      true,
		"PGPASSWORD=hunter2":                         true,
		"STRIPE_KEY=abcd1234efgh5678":                true,
		"API_TOKEN_PROD=abcd1234efgh5678":            true,
		"NPM_CONFIG__AUTH=dXNlcjpwYXNzd29yZA==":      true,
		"A=--token abcdef":                           true,
		"A=curl -s -u ada:abcdef example.org":        true,
		"A=--use sk-abcdefghijklmnopqrstuvwx":        true,
		"A=Basic dXNlcjpwYXNzd29yZA==":               true,
		"A=x-api-key: abcdef":                        true,
		`A={"auths": {"x": {"auth": "abcd"}}}`:       true,

		"A=https://a.org:8080?x=a@b":              false,
		"A=https://a.org?contact=somebody.else@b": false,
		"PGPASSWORD=postgres":                     false,
		"CACHE_KEY=abcd1234efgh5678":              false,
		"AWS_KEY_ID=abcd1234efgh5678":             false,
		"TOKEN_URL=https://example.org/v2/token":  false,
		"SORT_KEY=created_at_descending_2":        false,
		"A=--max-token=4096":                      false,
		"A=--with sk-learn-for-the-tests":         false,
		"A=python -u main.py":                     false,
	} {
		if name, value, _ := strings.Cut(assignment, "="); InVariable(name, value) != want {
			t.Errorf("%s: want %v", assignment, want)
		}
	}
}
