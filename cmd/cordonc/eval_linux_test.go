package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// exampleCommand returns the command on the first line of an example's policy, in a copy of the example.
func exampleCommand(t *testing.T, name string) *exec.Cmd {
	testenv.Tool(t, "bwrap")
	dir := testenv.Dir(t)
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "examples", name))); err != nil {
		t.Fatal(err)
	}
	policy, err := os.ReadFile(filepath.Join(dir, "policy.hcl"))
	if err != nil {
		t.Fatal(err)
	}
	line, _, _ := strings.Cut(strings.TrimPrefix(string(policy), "# "), "\n")
	cmd := exec.Command("sh", "-c", "exec "+strings.Replace(line, ":8080", ":0", 1))
	cmd.Dir = dir
	return cmd
}

func TestElixirExample(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "elixir")
	if output, err := exampleCommand(t, "elixir").CombinedOutput(); err != nil || string(output) != `{"cents":900}`+"\n" {
		t.Errorf("got %s, %v", output, err)
	}
}

func TestBotsExample(t *testing.T) {
	t.Parallel()
	cmd := exampleCommand(t, "bots")
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	url, serving := strings.CutPrefix(strings.TrimSpace(line), "serving ")
	if !serving {
		t.Fatal(line)
	}
	for _, want := range []string{"Visit 1 to /page\n", "Visit 2 to /page\n"} {
		response, err := http.Get(url + "/page")
		if err != nil {
			t.Fatal(err)
		}
		if body, _ := io.ReadAll(response.Body); response.Body.Close() != nil || string(body) != want {
			t.Errorf("got %q, want %q", body, want)
		}
	}
}

func TestCodeGuardsPage(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "elixir")
	checkEverySession(t, "code-guards.md")
}

// evalAmong returns eval in a new directory with these files, given as names and texts.
func evalAmong(t *testing.T, args string, files ...string) *exec.Cmd {
	testenv.Tool(t, "bwrap")
	cmd := exec.Command("cordonc", strings.Fields("eval "+args)...)
	cmd.Dir = testenv.Dir(t)
	for file := range slices.Chunk(files, 2) {
		name := filepath.Join(cmd.Dir, file[0])
		if os.MkdirAll(filepath.Dir(name), 0o755) != nil || os.WriteFile(name, []byte(file[1]), 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	return cmd
}

func TestBotsOfOneNameStayApart(t *testing.T) {
	t.Parallel()
	const bot = `const fs = require("fs"); exports.handle = (r) => { fs.appendFileSync("log", r.path); return fs.readFileSync("log"); }`
	cmd := evalAmong(t, "p.hcl --listen 127.0.0.1:0 alice/bot.js bob/bot.js carol/other.js", "alice/bot.js", bot, "bob/bot.js", bot, "carol/other.js", bot,
		"p.hcl", "code \"javascript\" {\nmodules = [\"fs\"]\nroot = ensure_dir(\"./data\")\n}\n")
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	origin, serving := strings.CutSuffix(strings.TrimPrefix(line, "serving "), "/alice/bot\n")
	if !serving {
		t.Fatal(line)
	}
	const none = "there is no such bot\n"
	for _, c := range [][2]string{{"/alice/bot/a", "/a"}, {"/bob/bot/b", "/b"}, {"/alice/bot", "/a/"}, {"/other/c", "/c"}, {"/bot", none}, {"/alice/bots", none}} {
		response, err := http.Get(origin + c[0])
		if err != nil {
			t.Fatal(err)
		}
		if body, _ := io.ReadAll(response.Body); response.Body.Close() != nil || string(body) != c[1] {
			t.Errorf("%s: got %q, want %q", c[0], body, c[1])
		}
	}
	if log, _ := os.ReadFile(filepath.Join(cmd.Dir, "data/bob/bot/log")); string(log) != "/b" {
		t.Errorf("bob's log holds %q", log)
	}
}

func TestUnusableArgumentsAreABadRequest(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "elixir")
	cmd := evalAmong(t, "p.hcl m.exs --persistent", "p.hcl", `code "elixir" {}`, "m.exs", "defmodule M do def id(x), do: x end")
	cmd.Stdin = strings.NewReader(`{"call":"M.id","args":[1e999]}
		{"call":"M.id","args":1}
		{"call":"M.id","args":[1]}`)
	const want = `{"error":{"cause":"bad_request","message":"the number 1e999 is too large for a float"}}
{"error":{"cause":"bad_request","message":"the arguments must be a JSON array, such as [1, \"two\"]"}}
{"result":1}
`
	if output, err := cmd.CombinedOutput(); err != nil || string(output) != want {
		t.Errorf("got %s, %v", output, err)
	}
}

func TestElixirValuesAndAtomKeys(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "elixir")
	files := []string{"p.hcl", `code "elixir" { sets = ["pure"] }`, "m.exs", `defmodule M do
		def id(record), do: record[:id]
		def kinds([record]), do: {record.named_only_here, record |> Map.keys() |> Enum.all?(&is_atom/1), Enum.any?(record, &is_atom(elem(&1, 1)))}
		def atoms(record), do: record |> Map.keys() |> Enum.filter(&is_atom/1)
	end
	"cba" |> String.reverse`}
	var flood strings.Builder
	for i := range 140_000 {
		fmt.Fprintf(&flood, `"k%d":0,`, i)
	}
	requests := `{"call":"M.id","args":[{"id":1}]}
		{"call":"M.id","args":[{"id":1}],"atom_keys":false}
		{"call":"M.kinds","args":[[{"named_only_here":2,"néver named":"ok"}]]}
		{"call":"M.atoms","args":[{"Elixir.File.Stream":0,"File.Stream":0,"` + strings.Repeat("x", 256) + `":0,"a":0}]}
		{"call":"M.id","args":[{` + flood.String() + `"id":3}]}
		{"call":"M.atoms","args":[{"after the flood":0,"id":0}]}
		{"source":"defmodule N do def f(r), do: r.named_late end","call":"N.f","args":[{"named_late":4}]}`
	for args, want := range map[string]string{
		"--print": `"abc"`,
		`--atom-keys --call M.id --args [{"id":1}]`: "1",
		"--atom-keys --persistent":                  `{"result":1} {"result":null} {"result":[2,true,false]} {"result":["a"]} {"result":3} {"result":["id"]} {"result":4}`,
	} {
		cmd := evalAmong(t, "p.hcl m.exs "+args, files...)
		cmd.Stdin = strings.NewReader(requests)
		if output, err := cmd.CombinedOutput(); err != nil || strings.Join(strings.Fields(string(output)), " ") != want {
			t.Errorf("%s: got %s, %v", args, output, err)
		}
	}
}
