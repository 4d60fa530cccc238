package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

// leaveNetwork moves the test's goroutine, and all that it starts, into a network that has only a loopback.
func leaveNetwork(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can move a thread into a network of its own")
	}
	runtime.LockOSThread() // The thread ends with the goroutine.
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(unix.Unshare(unix.CLONE_NEWNET))
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	must(err)
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	must(err)
	loopback.SetUint16(unix.IFF_UP)
	must(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
}

// mockAnswer is what the model says once its command has run.
const mockAnswer = "all-is-done"

// mockModel answers in the APIs of Anthropic, OpenAI and Google. It has the agent run one shell command.
type mockModel struct {
	command string

	mu       sync.Mutex
	requests strings.Builder
}

// received returns the headers and bodies of the requests since it was last called.
func (m *mockModel) received() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.requests.Reset()
	return m.requests.String()
}

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	fmt.Fprintf(&m.requests, "%s %v %s\n", r.URL, r.Header, body)
	m.mu.Unlock()

	has := func(text string) bool { return strings.Contains(string(body), text) }
	send := func(event, fields string) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q%s}\n\n", event, fields)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	switch path := r.URL.Path; {
	case r.Method != http.MethodPost && strings.HasSuffix(path, "/responses"):
		w.WriteHeader(http.StatusUpgradeRequired) // This makes Codex give up on WebSockets.

	case strings.HasSuffix(path, "/messages"):
		block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":"`+mockAnswer+`"}`, "end_turn"
		if has(`"name":"Bash"`) && !has(`"type":"tool_result"`) {
			block, stop = `{"type":"tool_use","id":"toolu_1","name":"Bash","input":{}}`, "tool_use"
			delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, `{"command":`+strconv.Quote(m.command)+`}`)
		}
		send("message_start", `,"message":{"id":"msg_`+stop+`","type":"message","role":"assistant","model":"mock","content":[],"usage":{"input_tokens":1,"output_tokens":1}}`)
		send("content_block_start", `,"index":0,"content_block":`+block)
		send("content_block_delta", `,"index":0,"delta":`+delta)
		send("content_block_stop", `,"index":0`)
		send("message_delta", `,"delta":{"stop_reason":"`+stop+`"},"usage":{"output_tokens":1}`)
		send("message_stop", "")

	case strings.HasSuffix(path, "/responses"):
		item := `{"type":"message","role":"assistant","id":"msg_1","content":[{"type":"output_text","text":"` + mockAnswer + `"}]}`
		if !has(`"type":"function_call_output"`) {
			item = fmt.Sprintf(`{"type":"function_call","call_id":"call_1","name":"exec_command","arguments":%q}`, `{"cmd":`+strconv.Quote(m.command)+`}`)
		}
		send("response.created", `,"response":{"id":"resp_1"}`)
		send("response.output_item.done", `,"item":`+item)
		send("response.completed", `,"response":{"id":"resp_1"}`)

	case strings.HasSuffix(path, ":streamGenerateContent"):
		part := `{"text":"` + mockAnswer + `"}`
		if !has(`"functionResponse"`) {
			part = fmt.Sprintf(`{"functionCall":{"name":"run_shell_command","args":{"command":%q}}}`, m.command)
		}
		fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}]}`+"\n\n", part)

	default:
		http.NotFound(w, r)
	}
}
