package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/cordonc/cordonc/internal/testenv"
)

func TestAlwaysIsSaved(t *testing.T) {
	testenv.Tool(t, "bwrap")
	for name, text := range map[string]string{"policy.hcl": "# mine\nask {\n  within = [\"~\"]\n}\n", "mayi.ini": "# mine\n[*]\n/etc/.* = read\n"} {
		home := testenv.Dir(t)
		file, note := filepath.Join(home, name), filepath.Join(home, "note")
		if os.WriteFile(file, []byte(text), 0o644) != nil || os.WriteFile(note, []byte("dummy"), 0o644) != nil {
			t.Fatal("cannot write the files")
		}
		for round, wanted := range []int{1, 0} {
			cmd := exec.Command("cordonc", "run", file, "--", "cat", note)
			cmd.Env = append(os.Environ(), "HOME="+home)
			terminal, err := pty.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			watchdog := time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() })
			questions, output := 0, ""
			for reader := bufio.NewReader(terminal); err == nil; {
				var part string
				part, err = reader.ReadString('?')
				if output += part; strings.HasSuffix(part, "Allow?") {
					questions++
					fmt.Fprintln(terminal, "a")
				}
			}
			err = cmd.Wait()
			_, _ = watchdog.Stop(), terminal.Close()
			if err != nil || questions != wanted || !strings.Contains(output, "dummy") || strings.Count(output, name+"\r\n") != wanted {
				t.Errorf("%s, run %d: %v: %s", name, round+1, err, output)
			}
		}
		if saved, _ := os.ReadFile(file); !strings.HasPrefix(string(saved), "# mine\n") {
			t.Errorf("the comment is gone: %s", saved)
		}
	}
}

func TestPortsAreLearnedAndReported(t *testing.T) {
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "curl")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served") }))
	defer server.Close()
	dir := testenv.Dir(t)
	line := "loopback_ports = [" + server.URL[strings.LastIndex(server.URL, ":")+1:] + "]"
	for _, c := range [][2]string{
		{"cordonc run --report -- curl -s --noproxy '' $URL", "\n  " + line},
		{"cordonc learn -- curl -s --noproxy '*' $URL", line},
		{"cordonc learn -o p.hcl -- curl -s $URL >/dev/null; cordonc run p.hcl -- curl -s $URL", "served"},
	} {
		cmd := exec.Command("sh", "-c", c[0])
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t), "URL=" + server.URL}
		if output, _ := cmd.CombinedOutput(); !strings.Contains(string(output), c[1]) {
			t.Errorf("%s: no %q in: %s", c[0], c[1], output)
		}
	}
}
