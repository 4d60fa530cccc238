package gitinfo

import (
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	testenv.Tool(t, "git")
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return string(out)
}

func find(t *testing.T, dir string) Repository {
	t.Helper()
	h, err := host.Local()
	h.Home, h.Env = "/home/user", nil
	r, found := Find(h, dir)
	if err != nil || !found {
		t.Fatal("no repository", err)
	}
	return r
}

func TestConfigIsReadAsGitReadsIt(t *testing.T) {
	git := testenv.Tool(t, "git")
	piece := rapid.SampledFrom([]string{
		"\n[core]", "\n[Core] ", "\n[includeIf \"gitdir:A/\\\"b]\"]", "\n[old.Style]", "\nhooksPath = ", "\n\tPATH=", "\r\nx =", "\nflag\n\tv=",
		"a", "b c", " ", `"`, `" q "`, `""`, "\\\n", "\\\r\n", `\\`, `\"`, `\n`, "#", ";", " # [x] y = z", "[", "=",
	})
	texts, accepted := rapid.SliceOfN(piece, 1, 10), 0
	for seed := range 400 {
		text := "\ufeff[a]\nk=" + strings.Join(texts.Example(seed), "")
		file := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, s := range parseConfig(text) {
			got += s.key + "\n" + s.value + "\x00"
		}
		listing, err := exec.Command(git, "config", "--file", file, "--list", "-z").Output()
		if err != nil {
			continue
		}
		accepted++
		// Git tells a key without a value from one whose value is empty.
		tidy := strings.NewReplacer("\n\x00", "\x00").Replace
		if want := string(listing); tidy(got) != tidy(want) {
			t.Errorf("%q:\ngot  %q\nwant %q", text, got, want)
		}
	}
	if accepted < 100 {
		t.Errorf("git accepted only %d files", accepted)
	}
}

func TestTrackedIsWhatGitLists(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		for version := 2; version <= 4; version++ {
			dir := testenv.Dir(t)
			want := shell(t, dir, fmt.Sprintf(`git init -q --object-format=%s; long=$(printf %%0200d 0); mkdir -p $long/deep
				touch a ab abcdefgh 'with space' $long/deep/x $long/y z; git add .; git update-index --index-version %d
				[ %[2]d = 2 ] || git update-index --skip-worktree ab; git ls-files`, format, version))
			got := ""
			for name := range find(t, dir).Tracked(MaxIndex) {
				got += string(name) + "\n"
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s, version %d:\n%s", format, version, diff)
			}

			index, _ := os.ReadFile(dir + "/.git/index")
			for at := range index {
				damaged := append([]byte{}, index...)
				damaged[at] = 0xff
				for _, bad := range [][]byte{index[:at], damaged} {
					for name := range indexNames(bad, sha1Bytes) {
						if len(name) > len(index) {
							t.Fatalf("damage at %d gives a name of %d bytes", at, len(name))
						}
					}
				}
			}
		}
	}
}

func TestControlsFailRatherThanMissAFile(t *testing.T) {
	for script, want := range map[string]string{
		"git config include.path ../pipe; mkfifo pipe":                                                            "not a regular file",
		"git config include.path ../big; truncate -s 5M big":                                                      "larger than the limit",
		"(echo [include]; seq 5000 | sed 's/^/path=/') >>.git/config":                                             "more than the limit",
		"truncate -s 3M big; (echo [include]; for i in 1 2 3; do ln big $i; echo path=../$i; done) >>.git/config": "more than the limit",
		"(echo [core]; yes hooksPath=$(printf %04000d 0) | head -200) >>.git/config":                              "more than the limit",
		"(echo [a]; yes b | head -300000) >>.git/config":                                                          "more than the limit",
		"mkdir .git/worktrees; cd .git/worktrees; seq 5000 | xargs mkdir":                                         "more than the limit",
		"git config include.path /proc/version":                                                                   "not a regular file",
		"echo . >other; ln -s ../other .git/commondir":                                                            "commondir is a link",
		"git config include.path ../a; printf '[include]\npath=a\npath=.git/config\n' >a":                         "",
	} {
		dir := testenv.Dir(t)
		shell(t, dir, "git init -q; "+script)
		if _, err := find(t, dir).Controls(); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %q", script, err, want)
		}
	}
}

func TestDotfilesAreNoProject(t *testing.T) {
	h := host.Host{Home: "/home/me", Files: host.NewMemory("/home/me/.git/", "/home/me/app/", "/home/me/lib/.git/")}
	_, inApp := Find(h, "/home/me/app")
	if _, inLib := Find(h, "/home/me/lib"); inApp || !inLib {
		t.Errorf("found in app: %v, in lib: %v", inApp, inLib)
	}
}

func TestCredentials(t *testing.T) {
	for text, isSecret := range map[string]bool{
		`[http "https://example.org/"] extraHeader = Authorization: x`:   true,
		`[remote "o"] url = https://me:pw@example.org/r`:                 true,
		`[url "https://0123456789abcdefghij@example.org"] insteadOf = x`: true,
		`[sendemail] smtpPass = x`:                                       true,
		`[credential] helper = "!echo password=x"`:                       true,
		`[remote "o"] url = ssh://git@example.org/r`:                     false,
		`[credential] helper = store`:                                    false,
		`[core] askPass = /usr/bin/ask`:                                  false,
	} {
		if got := parseConfig(text).credential(); (got != "") != isSecret {
			t.Errorf("%s: %q", text, got)
		}
	}
}

func TestPathsAreExpandedAsGitExpandsThem(t *testing.T) {
	dir := testenv.Dir(t)
	shell(t, dir, "git init -q")
	h := find(t, dir).host
	h.Home, h.Env = dir, map[string]string{"PATH": os.Getenv("PATH")}
	for _, value := range []string{"~", "~/a", "~root/a", "~daemon", "%(prefix)/a", "/a"} {
		want := strings.TrimSpace(shell(t, dir, "git -c a.b='"+value+"' config --type=path a.b"))
		for _, spelled := range []string{value, optionalPrefix + value} {
			if got := expand(h, "/top", spelled); got[0] != want {
				t.Errorf("%s: got %q, want %q first", spelled, got, want)
			}
		}
	}
	if diff := cmp.Diff([]string{"/top/a", "/top/:(optional)a"}, expand(h, "/top", ":(optional)a")); diff != "" {
		t.Error(diff)
	}
}

func TestConditionsHoldAsTheyDoForGit(t *testing.T) {
	dir := testenv.Dir(t)
	shell(t, dir, "git init -q -b topic/a work/app; git -C work/app remote add o https://example.org/team/app; git config -f more a.b yes")
	r := find(t, dir+"/work/app")
	r.host.Home = dir
	for _, condition := range strings.Fields(`gitdir:~/work/ gitdir:~/play/ gitdir:~/work gitdir:./work/ gitdir:app/ gitdir:app/.git gitdir:~/WORK/
		gitdir/i:~/WORK/ gitdir:~/w*/ gitdir:~/{work,play}/ onbranch:topic/ onbranch:topic onbranch:* other:x
		hasconfig:remote.*.url:https://example.org/** hasconfig:remote.*.url:https://example.org/*`) {
		key := "includeif." + condition + ".path"
		want := shell(t, dir, "rm -f .gitconfig; git config --global '"+key+"' more; git -C work/app config a.b || true") != ""
		if got := newReader(r.host).applies(r, setting{key: key}, dir+"/.gitconfig"); got != want {
			t.Errorf("%s: got %v, want %v", condition, got, want)
		}
	}
}

func TestIndexCannotSpellNamesWithoutEnd(t *testing.T) {
	const entries = 100_000
	index := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x04"), entries)
	// Each entry keeps all of the last name.
	for _, added := range append([]string{strings.Repeat("a", maxPath)}, make([]string, entries)...) {
		index = append(append(index, make([]byte, statBytes+sha1Bytes+3)...), added+"\x00"...)
	}
	total := 0
	for name := range indexNames(index, sha1Bytes) {
		total += len(name)
	}
	if total != maxIndexNames {
		t.Errorf("%d bytes of names", total)
	}
}
