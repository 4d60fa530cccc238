package main

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/cordonc/cordonc/internal/testenv"
)

// libraryProject returns a way to run commands in a directory with the repository lib.git, and with bot.js and policy.hcl, which name its files by url.
func libraryProject(t *testing.T, dir, url string) func(string, ...string) *exec.Cmd {
	testenv.Tool(t, "git")
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(name, args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "GIT_SSL_CAINFO=" + filepath.Join(dir, "ca.pem")}
		return cmd
	}
	const setup = `git init -q lib && echo 1 | tee lib/a.json >lib/b.json && echo 'deny = ["/a"]' >lib/base.hcl && git -C lib add . &&
git -C lib -c user.name=test -c user.email=test@example.org commit -q -m first && git clone -q --bare lib lib.git &&
echo "require('$0/a.json'); require('$0/b.json')" >bot.js && echo "use \"git::$0//base.hcl\" {}" >policy.hcl`
	if output, err := command("sh", "-c", setup, url).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return command
}

func TestVendorAsksOnTheTerminal(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]int{"y\n": 0, "\n": 1, "no\n": 1} {
		dir := testenv.Dir(t)
		url := "file://" + dir + "/lib.git"
		cmd := libraryProject(t, dir, url)("cordonc", "vendor", "bot.js")
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = terminal.WriteString(answer)
		output, _ := io.ReadAll(terminal)
		_, _ = cmd.Wait(), terminal.Close()
		_, err = os.Stat(filepath.Join(dir, "cordonc.lock"))
		if cmd.ProcessState.ExitCode() != want || (err == nil) != (want == 0) || strings.Count(string(output), `Fetch from "`+url+`"`) != 1 {
			t.Errorf("answer %q: %v, lock: %v\n%s", answer, cmd.ProcessState, err, output)
		}
	}
}

func TestVendorFollowsNoRedirect(t *testing.T) {
	t.Parallel()
	for repository, allowed := range map[string]bool{"/lib.git": true, "/moved.git": false} {
		dir := testenv.Dir(t)
		mux := http.NewServeMux()
		mux.Handle("/lib.git/", &cgi.Handler{Path: testenv.Tool(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}})
		mux.Handle("/moved.git/", http.RedirectHandler("/lib.git/info/refs?service=git-upload-pack", http.StatusFound))
		server := httptest.NewTLSServer(mux)
		defer server.Close()
		if err := os.WriteFile(filepath.Join(dir, "ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644); err != nil {
			t.Fatal(err)
		}
		url := server.URL + repository
		command := libraryProject(t, dir, url)
		for _, file := range []string{"bot.js", "policy.hcl"} {
			output, err := command("cordonc", "vendor", "--allow-repo", url, file).CombinedOutput()
			if (err == nil) != allowed || !allowed && !strings.Contains(string(output), "302") {
				t.Errorf("%s for %s: %v\n%s", repository, file, err, output)
			}
		}
		// One lock file serves both.
		if output, err := command("cordonc", "vendor", "--check").CombinedOutput(); (err == nil) != allowed {
			t.Errorf("%s: %v\n%s", repository, err, output)
		}
	}
}
