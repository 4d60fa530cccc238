package gitinfo

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
)

func TestBookkeeper(t *testing.T) {
	const (
		core   = "[core]\n\tpager = \"a\tb\"\n[include]\n\tpath = more\n"
		origin = "[remote \"origin\"]\n\turl = https://example.org/x\n"
		main   = "[branch \"main\"]\n\tremote = origin\n"
		fork   = "[remote \"fork\"]\n\turl = git@example.org:x.git\n"
		start  = core + origin + main
	)
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/more", []byte("[remote \"included\"]\nurl = https://example.org/y\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	h, err := host.Local()
	if err != nil {
		t.Fatal(err)
	}
	h.Home, h.Env = dir, nil
	if err := errors.Join(os.MkdirAll(dir+"/worktrees/w", 0o700), os.WriteFile(dir+"/worktrees/w/gitdir", []byte("/tree/.git\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	// The first step is what the run finds. Every other but the last is allowed. The last is too if there is no complaint.
	checkFrom := func(complaint, before string, steps ...string) {
		t.Helper()
		b := Bookkeeper{Host: h, File: dir + "/config", Changeable: func(path string) bool { return filepath.Clean(path) == "/open.git" }}
		for i, after := range steps {
			err := b.Check(before, after)
			if wanted := i == len(steps)-1 && complaint != ""; wanted != (err != nil) || wanted && !strings.Contains(err.Error(), complaint) {
				t.Errorf("%q: got %v, want %q", after, err, complaint)
			}
			before = after
		}
	}
	check := func(complaint string, steps ...string) {
		t.Helper()
		checkFrom(complaint, start, steps...)
	}
	const mainOnFork, newOnFork = "[branch \"main\"]\nremote = fork\n", "[branch \"new\"]\nremote = fork\n"
	checkFrom("another remote", origin+fork, origin+fork+mainOnFork)
	checkFrom("", fork, fork+mainOnFork)
	checkFrom("", "", fork, fork+origin, fork+origin+main)
	checkFrom("default for pushes", fork, fork+origin)
	checkFrom("default for pushes", "[remote]\npushDefault = fork\n", "[remote]\npushDefault = fork\n"+fork)
	check("is gone", start+fork+newOnFork, start+newOnFork)
	check("is gone", start+fork, start+newOnFork)
	check("whose hooks", start+"[remote \"n\"]\nurl = ../open")
	check("", start+fork, start+fork+"fetch = +refs/heads/*:refs/remotes/fork/*\n[branch \"new\"]\nremote = fork\n", start, core+origin)
	check("", "\ufeff"+strings.ReplaceAll(start, "\n", "\r\n")+"[User]\nName = Ada ; who", start+"[remote \"near\"]\nurl = /closed.git")
	check("another remote", start+fork, core+origin+fork, core+origin+fork+"[branch \"main\"]\nremote = fork\n")
	check("remote.origin.url", core+main+"[remote \"old\"]\nurl = https://example.org/x\n")
	check("moved", origin+core+main)
	check("core.pager", strings.Replace(start, "\"a\tb\"", "a\tb", 1))
	for complaint, additions := range map[string][]string{
		"not among": {
			"[core]\nfsmonitor = x", "[alias] x = !x", "[url \"a\"]\ninsteadOf = b", "[remote]\npushDefault = origin", "pushRemote = origin",
			"[remote \"new\"]\nuploadpack = x", "[remote.new]\npushurl = x", "[remote \"new\"]\nproxy = x", "[include]\npath = x",
			"[user]\nname = a\\\\\n[core]\neditor = x", "# a\\\n[credential]\nhelper = x", "mergeOptions = -s x",
		},
		"would redirect":   {"[remote \"origin\"]\nurl = https://example.org/z", "[remote.ORIGIN]\nurl = a:b", "[remote \"included\"]\nurl = a:b"},
		"must be an https": {"[remote \"n\"]\nurl = ext::sh", "[remote \"n\"]\nurl = ssh://-oX/y", "[remote \"n\"]\nurl = x://y", "[remote \"n\"]\nurl = sub", "[remote \"n\"]\nurl = /a/../b"},
		"whose hooks":      {"[remote \"n\"]\nurl = /open", "[remote \"n\"]\nurl = file:///open.git/"},
		"whose name":       {"[remote \"https://example.org/x\"]\nurl = a:b"},
		"own refs":         {fork + "fetch = +refs/heads/*:refs/remotes/origin/*", fork + "fetch = +refs/*:refs/*"},
		"name of a remote": {"[branch \"new\"]\nremote = https://example.org/z"},
		"that value":       {"merge = --upload-pack=x", "[pull]\nrebase = maybe", "[user]\nname"},
		"two ways":         {"[user]\nname = a\x00b", "[user]\nname = a\rb", "[user]\nname = \"a", "[user\n]", "[user]\nname = \\q"},
		"too long":         {"[branch \"" + strings.Repeat("x", maxSection) + "\"]\nmerge = a"},
		"repeated":         {origin},
	} {
		for _, addition := range additions {
			check(complaint, start+addition)
		}
	}
}

// FuzzParseExactly requires that git reads the same settings from whatever parseExactly accepts.
func FuzzParseExactly(f *testing.F) {
	for _, seed := range []string{
		"[a]\nb = c\n", "[a \"B\\\"c\"] d\n", "[a.B]c=\"d;\" e # f\\\ng=\\\n h", "\ufeff[a]\r\nb = \\t\\\r\n\"\" c\r\n", "[a][b]c=d\\", "[a]\nb=\"c\\\n[d]\"\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		settings, err := parseExactly(text)
		if err != nil {
			return
		}
		var ours strings.Builder
		for _, s := range settings {
			if ours.WriteString(s.key); !s.bare {
				ours.WriteString("\n" + s.value)
			}
			ours.WriteByte(0)
		}
		git := exec.Command(testenv.Tool(t, "git"), "config", "--no-includes", "--file", "-", "--list", "-z")
		git.Stdin, git.Dir = strings.NewReader(text), "/"
		theirs, err := git.Output()
		// Git before 2.45 turns a tab outside quotes into a space.
		if spaced := strings.NewReplacer("\t", " ").Replace; err != nil || spaced(string(theirs)) != spaced(ours.String()) {
			t.Errorf("%q: git reads %q (error: %v), and we read %q", text, theirs, err, &ours)
		}
	})
}
