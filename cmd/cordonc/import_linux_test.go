package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/internal/testenv"
)

// importedFiles are in the home directory of each case. The command starts in project.
var importedFiles = []string{
	"note", ".ssh/key", ".config/app/settings", ".config/other", "data/table", "project/main.c", "project/.env", "project/.env.example",
	"project/src/lib.c", "project/src/.env", "project/secrets/key1.pem", "project/.git/config", "project/.git/hooks/pre-commit",
	"project/.vscode/tasks.json", "project/.mcp.json", "project/src/.bashrc",
}

// importProbes prints what a command can read, see and reach, and appends to each file that it can.
const importProbes = `for f in $FILES; do
	(read -r line <"$DIR/$f" && echo "read $f"; echo changed >>"$DIR/$f") 2>/dev/null
done
for f in /etc/passwd /etc/hosts /mnt/table; do (read -r line <$f && echo "read $f") 2>/dev/null; done
echo "env $CALLER,$API_TOKEN,$MODE,$TZ"
for url in $URLS; do /usr/bin/curl -sf -m 10 --noproxy '' $url; done
/usr/bin/unshare -U /usr/bin/true 2>/dev/null || echo "no user namespace"
echo finished
`

const usrOnly = "--ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev "

// In a configuration, SERVER_A and SERVER_B stand for the test's two servers. can is one thing that the original must allow.
var importCases = []struct{ name, from, can, config string }{
	{"project with secrets", "srt", "wrote project/main.c", `{
		"network": {"allowedDomains": ["SERVER_A"], "deniedDomains": []},
		"filesystem": {"denyRead": ["~/.ssh"], "allowWrite": ["."], "denyWrite": [".env", "src/**"]}}`},
	{"workspace only", "srt", "read .config/app/settings", `{
		"network": {"allowedDomains": [], "deniedDomains": []},
		"filesystem": {"denyRead": ["~", "./secrets"], "allowRead": [".", "~/.config/app"], "allowWrite": [".", "~/data"], "denyWrite": []}}`},
	{"patterns and credentials", "srt", "reached B", `{
		"network": {"allowedDomains": ["SERVER_A", "SERVER_B"], "deniedDomains": ["SERVER_A"]},
		"filesystem": {"denyRead": ["**/.env*", "secrets/key?.pem"], "allowRead": [".env.example"], "allowWrite": ["src", "~/absent"], "denyWrite": []},
		"credentials": {"files": [{"path": "~/.config/other", "mode": "deny"}], "envVars": [{"name": "API_TOKEN", "mode": "deny"}]}}`},
	{"git config and no host", "srt", "wrote project/.git/config", `{
		"network": {"allowedDomains": ["SERVER_A"], "deniedDomains": ["*"]},
		"filesystem": {"denyRead": ["~/.ssh/**"], "allowRead": ["~"], "allowWrite": ["~"], "denyWrite": [{"path": "~/note", "literal": true}], "allowGitConfig": true}}`},
	{"build", "bwrap", "wrote project/main.c", "#!/bin/sh\nset -eu\nexec bwrap \\\n  " + usrOnly +
		"\\\n  --bind \"$PWD\" \"$PWD\" --ro-bind \"$PWD/.git\" \"$PWD/.git\" \\\n  --chdir \"$(pwd)\" --unshare-all --die-with-parent \"$@\" # no network\n"},
	{"whole host but home", "bwrap", "reached A",
		`bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs ~ --bind $HOME/project $HOME/project --ro-bind /dev/null "${HOME}/project/.env" --unsetenv API_TOKEN -- "$@"`},
	{"later mounts cover", "bwrap", "no user namespace", "bwrap " + usrOnly +
		`--bind ~/data ~/data --tmpfs ~/.config --ro-bind ~ ~ --tmpfs ~/.ssh --bind ~/project ~/project --remount-ro ~/project --unshare-net --disable-userns --unshare-user "$@"`},
	{"array", "bwrap", "env ,,a ${b} c,", "#!/bin/bash\ncommand -v bwrap >/dev/null || exit 1\napp=\"${XDG_CONFIG_HOME:-$HOME/.config}/app\"\nargs=(\n" + usrOnly +
		"\n  --setenv CALLER early --clearenv # forgets it\n  --setenv MODE 'a ${b} c'\n)\nargs+=(--bind \"$app\" \"$app\" --ro-bind-try ~/absent ~/absent --unshare-all --share-net)\nexec bwrap \"${args[@]}\" \"$@\"\n"},
	{"renamed", "bwrap", "read /mnt/table", `exec env -i MODE=kept bwrap ` + usrOnly + `--ro-bind ../data /mnt --ro-bind /etc/hosts /etc/hosts --dir /tmp --share-net --unshare-all "$@"`},
	{"writable home", "bwrap", "wrote note", "export MODE=on\nunset CALLER\n(exec /usr/bin/bwrap " + usrOnly + `--ro-bind /etc /etc --bind "$HOME" "$HOME" --tmpfs "$HOME/.config" --ro-bind "$HOME/.config/app" "$HOME/.config/app" "$@")`},
}

// TestImportAllowsWhatTheOriginalDoes runs the same probes under srt or bwrap, and under the imported policy.
func TestImportAllowsWhatTheOriginalDoes(t *testing.T) {
	for _, tool := range []string{"bwrap", "curl", "socat", "rg", "node", "bash"} {
		testenv.Tool(t, tool)
	}
	srt := filepath.Join(testenv.Prefix(t, "sandbox-runtime"), "bin", "srt")
	for _, c := range importCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			leaveNetwork(t)
			config, urls := c.config, ""
			for _, name := range []string{"A", "B"} {
				server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "reached", name) }))
				defer server.Close()
				config, urls = strings.ReplaceAll(config, "SERVER_"+name, server.Listener.Addr().String()), urls+" "+server.URL
			}
			dir := testenv.Dir(t)
			home, original, imported := dir+"/home", dir+"/original", dir+"/policy.hcl"
			write := func(name, text string) {
				if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
					t.Fatal(err)
				} else if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			execute := func(args ...string) string {
				for _, name := range importedFiles {
					write(home+"/"+name, "content\n")
				}
				var stderr strings.Builder
				cmd := exec.Command(args[0], args[1:]...)
				cmd.Dir, cmd.Stderr = home+"/project", &stderr
				cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "CALLER=here", "API_TOKEN=dummy", "TZ=UTC"}
				output, err := cmd.Output()
				if err != nil {
					text, _ := os.ReadFile(imported)
					t.Fatalf("%s %s: %v\n%s%s%s", args[0], args[1], err, output, &stderr, text)
				}
				return string(output)
			}
			probe := func(launcher ...string) []string {
				script := strings.NewReplacer("$FILES", strings.Join(importedFiles, " "), "$DIR", home, "$URLS", urls).Replace(importProbes)
				seen := strings.Split(execute(append(launcher, "/bin/sh", "-c", script)...), "\n")
				for _, name := range importedFiles {
					if text, _ := os.ReadFile(home + "/" + name); string(text) != "content\n" {
						seen = append(seen, "wrote "+name)
					}
				}
				return seen
			}

			write(original, config)
			launcher := []string{"bash", original}
			if c.from == "srt" {
				launcher = []string{srt, "--settings", original, "--"}
			}
			want := probe(launcher...)
			if !slices.Contains(want, c.can) || !slices.Contains(want, "finished") {
				t.Fatalf("the original lacks %q: %q", c.can, want)
			}
			execute("cordonc", "import", "--from", c.from, original, "-o", imported)
			execute("cordonc", "fmt", "--check", imported)
			if diff := cmp.Diff(want, probe("cordonc", "run", imported, "--")); diff != "" {
				text, _ := os.ReadFile(imported)
				t.Errorf("-original +imported:\n%s\n%s", diff, text)
			}
		})
	}
}

func TestMigratingPageImports(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	page, err := os.ReadFile("../../docs/migrating.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## bwrap")
	checkSessionWith(t, "sandbox.sh", "sh", section)
}
