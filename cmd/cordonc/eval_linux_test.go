package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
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
