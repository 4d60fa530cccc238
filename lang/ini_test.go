package lang

import (
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

func askHost() host.Host {
	return host.Host{
		OS: host.Linux, Arch: host.AMD64, Home: "/h", Cwd: "/", Root: "/", Env: map[string]string{"DATA": "/srv/a.b/"},
		Files: host.NewMemory("/h -> /home/u", "/home/u/notes/", "/home/u/secret/", "/home/u/out -> secret/key"),
	}
}

func loadNamed(name, text string) (policy.Policy, error) {
	return NewLoader(Options{Host: askHost(), ReadFile: func(string) ([]byte, error) { return []byte(text), nil }}).File(name)
}

// verdictsOn spells the verdicts on reading and writing a path.
func verdictsOn(t *testing.T, p policy.Policy, program, path string) string {
	t.Helper()
	r, problems := policy.Resolve(p, askHost(), policy.ResolveOptions{Program: program})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return r.Decide(policy.Read(path)).Verdict.String() + " " + r.Decide(policy.Write(path)).Verdict.String()
}

const sampleINI = `# mine
[*]
dirs = read
$HOME/notes/.* = allow # a comment
$HOME/secret = deny
[emacs]
$HOME/.* = read write:deny
/etc/a=b = write
[*]
${HOME}/last = allow read:ask
$DATA/.* = read
`

func TestINI(t *testing.T) {
	loaded, err := loadNamed("mayi.ini", "\uFEFF"+strings.ReplaceAll(sampleINI, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	printed, err := Print(loaded)
	if err != nil {
		t.Fatal(err)
	}
	converted, err := loadNamed("policy.hcl", string(printed))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"vi", "/etc/other", "ask ask"},
		{"vi", "~/notes", "allow ask"},
		{"vi", "~/notes/new\nline", "allow allow"},
		{"vi", "~/secret/deep/key", "deny deny"},
		{"vi", "~/notes/../secret/key", "deny deny"},
		{"vi", "~/out", "deny deny"},
		{"vi", "/srv/a.b/file", "allow ask"},
		{"vi", "/srv/aXb/file", "ask ask"},
		{"emacs", "~/notes/a", "allow deny"},
		{"emacs", "/etc/a=b", "ask allow"},
		{"emacs", "~/last", "ask allow"},
	} {
		for form, p := range map[string]policy.Policy{"INI": loaded, "HCL": converted} {
			if got := verdictsOn(t, p, c[0], c[1]); got != c[2] {
				t.Errorf("%s, %s, %q: got %s, want %s", form, c[0], c[1], got, c[2])
			}
		}
	}
}

func TestAskErrors(t *testing.T) {
	for text, want := range map[string]string{
		"/a = allow":                            "1:1: error: this rule is in no section",
		"[*]\n/a = alow":                        `2:6: error: unknown word "alow"`,
		"[*]\n/a = both:deny":                   "unknown word",
		"[*]\n/a =":                             "has no value",
		"[*]\n/a( = deny":                       "2:1: error: this is not a pattern",
		"[*]\n$UNSET/.* = allow":                "$UNSET is not set",
		"[*]\ndir = read":                       `unknown key "dir"`,
		"[*]\npopup = yes":                      "true or false",
		"[/bin/sh]":                             "not the base name",
		"[*]\nstray":                            "neither a section nor a rule",
		`ask { dirs = "list" }`:                 `dirs must be one of "read", "ask"`,
		"ask {\npath {}\n}":                     "path needs a pattern",
		"ask {\npath { match = \"\\\\Q\" }\n}":  "not a pattern",
		"ask {\npath { match = \"/a|~/b\" }\n}": "only at the very start",
		"[*]\n" + strings.Repeat("/a = ask\n", maxAskPaths+1): "limit of 1000",
	} {
		name := map[bool]string{true: "p.hcl", false: "p.ini"}[strings.HasPrefix(text, "ask")]
		if _, err := loadNamed(name, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestMalformedSectionIsOneError(t *testing.T) {
	_, err := loadNamed("p.ini", "[*\n/a = allow\n/b = deny\n")
	if err == nil || strings.Count(err.Error(), "error:") != 1 || !strings.Contains(err.Error(), `must end with "]"`) {
		t.Errorf("got %v", err)
	}
}

func TestWithAnswers(t *testing.T) {
	const odd = "/odd #$HOME=e\u0301\n${x} "
	answers := policy.New().WithAskPath("~"+escape.Regexp(odd), policy.Allow, policy.Ask)
	for _, c := range [][2]string{
		{"p.ini", "# kept\n[emacs]\n/a = deny"},
		{"p.hcl", "# kept\nask {\n  within = [\"~\"] # too\n}\n"},
		{"p.hcl", "# kept\nask { within = [\"~\"] }"},
	} {
		saved, err := WithAnswers(c[0], []byte(c[1]), answers.WithAllowHosts("example.org:443"), "vi")
		if err != nil {
			t.Fatal(err)
		}
		p, err := loadNamed(c[0], string(saved))
		if err != nil || !strings.HasPrefix(string(saved), strings.TrimSuffix(c[1], "}\n")) || policyfile.HCL.Reads(c[0]) && len(p.AllowHosts) != 1 {
			t.Fatalf("%v:\n%s", err, saved)
		}
		if got := verdictsOn(t, p, "vi", "~"+odd) + ", " + verdictsOn(t, p, "vi", "~"+odd+"x"); got != "allow ask, ask ask" {
			t.Errorf("got %s under:\n%s", got, saved)
		}
	}
}

// Whatever loads must resolve, and convert to HCL that loads.
func FuzzINI(f *testing.F) {
	f.Add(sampleINI)
	f.Add("[a]\npopup=true\n/\\Qa\\E$ = deny\n/(a|$) = deny\n$HOME = ask\n/${ = ask")
	f.Fuzz(func(t *testing.T, text string) {
		p, err := loadNamed("p.ini", text)
		if err != nil {
			return
		}
		verdictsOn(t, p, "a", "~/a")
		printed, err := Print(p)
		if err == nil {
			_, err = loadNamed("p.hcl", string(printed))
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
