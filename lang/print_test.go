package lang

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomBody writes a body whose paths often meet, under several spellings.
func randomBody(random *rand.Rand, depth int) string {
	path := func() string {
		return pick(random, `"a"`, `"/project/a"`, `"a/b"`, `"a/../a/b"`, `"~/c"`, `"/home/user/c"`, `"."`, `optional("a")`)
	}
	pattern := func() string { return pick(random, `"**/b"`, `"**/*.key"`, `"a"`, `"./**/x*"`, `"~/c"`) }
	var text strings.Builder
	for _, line := range []string{
		pick(random, "read_only", "read_write") + " = [" + path() + ", " + path() + "]",
		"deny = [" + pattern() + "]", "deny_except = [" + pattern() + "]", "deny_write = [" + pattern() + "]",
		fmt.Sprintf("env = { %s = %d }", pick(random, "A", "B"), random.IntN(9)),
		"new_session = " + pick(random, "true", "false"), "allow_network = " + pick(random, "true", "false"),
		"working_dir = " + pick(random, `"a"`, `"~"`), `mount "/m" { from = "a" }`,
		fmt.Sprintf("limits { memory = %d }", 1+random.IntN(4096)),
	} {
		if random.IntN(3) == 0 || strings.HasPrefix(line, "read") {
			text.WriteString(line + "\n")
		}
	}
	for range random.IntN(depth + 1) {
		fmt.Fprintf(&text, "%s {\n%s}\n", pick(random, "group", `platform "linux"`, `platform "darwin"`, `program "sh"`), randomBody(random, depth-1))
	}
	return text.String()
}

// decisions returns what a policy allows, for each platform and program.
func decisions(p policy.Policy) (all []string) {
	for _, os := range []host.OS{host.Linux, host.Darwin} {
		for _, program := range []string{"", "sh"} {
			r, _ := policy.Resolve(p, host.Reference(os, host.AMD64), policy.ResolveOptions{Program: program, Search: policy.SearchNothing})
			all = append(all, fmt.Sprint(os, program, r.NewSession, r.AllowNetwork, r.WorkingDir, r.Limits.Memory.Value))
			for _, variable := range r.Policy.Env {
				all = append(all, variable.Name+"="+variable.Value)
			}
			for _, path := range []string{"y", "a/y", "a/b/y", "a/x.key", "a/b/x", "~/c/y", "~/c/b", "/m/y", "/m/b"} {
				all = append(all, fmt.Sprint(path, " ", r.Decide(policy.Read(path)).Verdict, r.Decide(policy.Write(path)).Verdict))
			}
		}
	}
	return all
}

func TestPrintedPolicyDecidesTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		files := map[string]string{"a.hcl": randomBody(random, 2), "b.hcl": randomBody(random, 2)}
		loader := NewLoader(inMemory(files))
		a, errA := loader.File("a.hcl")
		b, errB := loader.File("b.hcl")
		merged := policy.Merge(a, b)
		printed, err := Print(merged)
		if errA != nil || errB != nil || err != nil {
			t.Fatal(errA, errB, err)
		}
		elsewhere := inMemory(map[string]string{"merged.hcl": string(printed)})
		elsewhere.Host.Root = "/elsewhere"
		reloaded, err := NewLoader(elsewhere).File("merged.hcl")
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(decisions(merged), decisions(reloaded)); diff != "" {
			t.Fatalf("%s\n# and\n%s\n# printed as\n%s\n%s", files["a.hcl"], files["b.hcl"], printed, diff)
		}
		if again, _ := Format(&diag.File{Text: printed}); string(again) != string(printed) {
			t.Fatalf("not formatted:\n%s", printed)
		}
	}
}

func TestQuotedTextStaysText(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var text string
		for range random.IntN(8) {
			text += pick(random, "$", "%", "{", "}", "${", `"`, `\`, "\n", "\r", "\t", "\x1b", "\u202e", "\ufeff", "\U000e0001", "名", "u", " ", "#")
		}
		p, err := loadText("policy.hcl", "env = { A = "+policyfile.Quote(text)+" }")
		if err != nil || p.Env[0].Value != text {
			t.Fatalf("%q as %s: got %+v, %v", text, policyfile.Quote(text), p.Env, err)
		}
	}
}

func TestPrintRefusesWhatItCannotSpell(t *testing.T) {
	for _, dir := range []string{"/caf\xe9", "/a*b", "/$HOME"} {
		if text, err := Print(policy.Policy{DenyWrite: []policy.Path{{Text: "x", Dir: dir}}}); err == nil {
			t.Errorf("%q printed as %s", dir, text)
		}
	}
}

func TestCordonRoundTrip(t *testing.T) {
	const text = `{
  "read_only_paths": [
    "/usr/share",
    "~/名 <&>"
  ],
  "read_write_paths": [
    "/tmp/workspace"
  ],
  "tmpfs_paths": [],
  "allow_network": true,
  "working_dir": "/tmp/workspace",
  "env": {
    "A": "${b}\n"
  },
  "unset_env": [
    "TERM"
  ],
  "new_session": false
}
`
	p, err := loadText("policy.json", text)
	if err != nil {
		t.Fatal(err)
	}
	if got, problems := PrintCordon(host.Host{}, policy.Merge(p)); string(got) != text || len(problems) > 0 {
		t.Errorf("got %s%v", got, problems)
	}
}

func TestCordonNeverDropsARestriction(t *testing.T) {
	for text, want := range map[string]diag.Level{
		`deny = ["/a"]`: diag.Error, `deny_write = ["/a"]`: diag.Error, `baseline = false`: diag.Error,
		`limits { memory = 1 }`: diag.Error, `mount "/a" { from = "/b" }`: diag.Error, `program "a" { tmpfs = ["/a"] }`: diag.Error,
		"deny = [\"/a\"]\ndeny_except = [\"/a/b\"]\ngroup { deny = [\"/c\"] }": diag.Error,
		`pass_env = ["A"]`: diag.Warning, `read_only = [optional("/a")]`: diag.Warning,
	} {
		p, err := loadText("policy.hcl", text)
		if err != nil {
			t.Fatal(err)
		}
		got, problems := PrintCordon(host.Host{}, p)
		if len(problems) != 1 || problems[0].Level != want || problems[0].At.File == nil || (got == nil) != (want == diag.Error) {
			t.Errorf("%s: got %s%v", text, got, problems)
		}
	}
}

func TestFormat(t *testing.T) {
	got, err := Format(&diag.File{Text: []byte("\n\tdeny=[ \"a\" ] # why\nread_only=[var.unknown]")})
	if want := "deny      = [\"a\"] # why\nread_only = [var.unknown]\n"; string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, refused := range []string{"deny = [", strings.Repeat("a", 100_000) + " = 1\n" + lines(1000, "a%d = %d")} {
		if _, err := Format(&diag.File{Text: []byte(refused)}); err == nil {
			t.Errorf("%.20s was formatted", refused)
		}
	}
}
