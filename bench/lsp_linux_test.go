package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cordonc/cordonc/internal/testenv"
)

// BenchmarkEdit times cordonc lsp from a keystroke to its diagnostics. The processor
// time is the server's whole, start and first check included, over the number of edits.
func BenchmarkEdit(b *testing.B) {
	dir := testenv.Dir(b)
	writeTo(b, dir, "package.json", "{}")
	for _, args := range [][]string{{"git", "init", "-q"}, {binary(b), "init"}} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
	}
	path := filepath.Join(dir, "policy.hcl")
	starter, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	var grants, denials strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&grants, "  \"/srv/data/%d\",\n", i)
		fmt.Fprintf(&denials, "  \"/srv/data/%d/key\",\n", i)
	}
	b.Run("plain", func(b *testing.B) { timeEdits(b, path, servicePolicy(1)) })
	b.Run("init", func(b *testing.B) { timeEdits(b, path, string(starter)) })
	b.Run("10000", func(b *testing.B) {
		timeEdits(b, path, fmt.Sprintf("read_only = [\n%s]\ndeny = [\n%s]\n", &grants, &denials))
	})
}

func timeEdits(b *testing.B, path, text string) {
	server := exec.Command(binary(b), "lsp")
	in, _ := server.StdinPipe()
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	replies := bufio.NewReader(out)
	exchange := func(format string, args ...any) string {
		body := fmt.Sprintf(format, args...)
		fmt.Fprintf(in, "Content-Length: %d\r\n\r\n%s", len(body), body)
		header, _ := textproto.NewReader(replies).ReadMIMEHeader()
		length, _ := strconv.Atoi(header.Get("Content-Length"))
		reply := make([]byte, length)
		if _, err := io.ReadFull(replies, reply); err != nil || length == 0 {
			b.Fatalf("no reply: %v", err)
		}
		return string(reply)
	}
	quoted, _ := json.Marshal("#\n" + text)
	exchange(`{"id":1,"method":"initialize"}`)
	exchange(`{"method":"textDocument/didOpen","params":{"textDocument":{"uri":"file://%s","text":%s}}}`, path, quoted)
	const keystroke = `{"range":{"start":{"line":0,"character":1},"end":{"line":0,"character":1}},"text":"a"}`
	for b.Loop() {
		reply := exchange(`{"method":"textDocument/didChange","params":{"textDocument":{"uri":"file://%s"},"contentChanges":[%s]}}`, path, keystroke)
		if strings.Contains(reply, `"severity":1`) {
			b.Fatalf("the policy is refused, so not all of it is timed: %.500s", reply)
		}
	}
	in.Close()
	if err := server.Wait(); err != nil {
		b.Fatal(err)
	}
	used := server.ProcessState.UserTime() + server.ProcessState.SystemTime()
	b.ReportMetric(float64(used)/float64(time.Millisecond)/float64(b.N+1), "cpu-ms/op")
}
