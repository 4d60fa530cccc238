package guard_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cordonc/cordonc/internal/guard"
	"github.com/cordonc/cordonc/internal/testenv"
)

func corpus(t *testing.T, name string, atLeast int) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil || len(archive.Files) < atLeast {
		t.Fatalf("%s has fewer than %d scripts (%v)", name, atLeast, err)
	}
	return archive.Files
}

func checkRefused(t *testing.T, p project, name string, script guard.Script) {
	for _, file := range corpus(t, name, 60) {
		want, _, _ := strings.Cut(file.Name, " [")
		got := p.request(t, string(file.Data), guard.Request{Script: script})
		if f := got.Failure; f == nil || !strings.HasPrefix(fmt.Sprintf("%d %s", f.At.Start.Line, f.Message), want) {
			t.Errorf("%s: got %s (%+v)", file.Name, got, f)
		} else if got.stdout != "" || got.Replaced || f.Status != 1 || strings.Contains(want, "Forbidden") && f.Cause != guard.Refused {
			t.Errorf("%s: printed %q, with cause %s and status %d", file.Name, got.stdout, f.Cause, f.Status)
		}
	}
}

func checkPrints(t *testing.T, name string, got outcome, want string) {
	t.Helper()
	if got.Failure != nil || got.stdout != want || want == "" && name != "empty" {
		t.Errorf("%s: ended with %s\nprinted %q\nwant    %q", name, got, got.stdout, want)
	}
}

func TestElixirCorpus(t *testing.T) {
	t.Parallel()
	// The sandbox allows the file, so only the guard stands in the way.
	p := open(t, inElixir, `
		read_only   = ["."]
		working_dir = "."
		code "elixir" { sets = ["pure", "console"] }`, "secret", "text")
	checkRefused(t, p, "elixir_refused", guard.Script{})

	const separator = "\n=====\n"
	ordinary := corpus(t, "elixir_ordinary", 40)
	plain := exec.Command("elixir", "--erl", "+fnu", "-e", fmt.Sprintf("for file <- System.argv() do Code.eval_file(file); IO.write(%q) end", separator), "--")
	for i, file := range ordinary {
		plain.Args = append(plain.Args, write(t, p.dir, fmt.Sprint(i, ".exs"), string(file.Data)))
	}
	plain.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
	output, err := plain.Output()
	if err != nil {
		t.Fatalf("plain Elixir: %v\n%s", err, output)
	}
	for i, want := range strings.Split(string(output), separator)[:len(ordinary)] {
		checkPrints(t, ordinary[i].Name, p.request(t, string(ordinary[i].Data), guard.Request{Discard: true}), want)
	}
}

func TestJavaScriptRefused(t *testing.T) {
	t.Parallel()
	// The sandbox allows the whole project, so only the guard stands in the way.
	p := open(t, inJavaScript, `
		read_write = ["."]
		code "javascript" {
		  modules = ["fs", "path", "assert", "util"]
		  root    = "./bot"
		  quota   = "4KiB"
		}`, "secret", "text", "secret.js", "console.log('ran')", "bot/main.js", "")
	if err := os.Symlink("..", filepath.Join(p.dir, "bot/out")); err != nil {
		t.Fatal(err)
	}
	checkRefused(t, p, "javascript_refused", guard.Script{Path: filepath.Join(p.dir, "bot/main.js")})
	if _, err := os.Stat(filepath.Join(p.dir, "planted")); err == nil {
		t.Error("a script wrote outside its root")
	}
}

func TestJavaScriptOrdinary(t *testing.T) {
	t.Parallel()
	node := testenv.Tool(t, "node")
	p := open(t, inJavaScript, `
		code "javascript" {
		  modules = ["fs", "path", "assert", "util"]
		  root    = "./bot"
		}`,
		"bot/lib/twice.js", "\ufeffmodule.exports = (n) => n * require('./data').factor // no newline",
		"bot/lib/data.json", `{"factor": 2}`, "bot/lib/index.js", "exports.a = 1;\r\nreturn;",
		"bot/lib/ping.js", "exports.name = 'ping'; require('./pong')", "bot/lib/pong.js", "exports.saw = require('../lib/ping').name")
	for _, file := range corpus(t, "javascript_ordinary", 40) {
		script := write(t, p.dir, "bot/main.js", string(file.Data))
		plain := exec.Command(node, script)
		plain.Dir = t.TempDir()
		want, err := plain.Output()
		if err != nil {
			t.Errorf("%s: node: %v", file.Name, err)
		}
		checkPrints(t, file.Name, p.request(t, string(file.Data), guard.Request{Script: guard.Script{Path: script}, Discard: true}), string(want))
	}
}
