package lsp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/cordonc/cordonc/internal/testenv"
)

// client is an editor with a project and a home of its own. It counts positions without the server's help.
type client struct {
	t       *testing.T
	dir     string
	to      sender
	from    *bufio.Reader
	texts   map[string]string
	version int
	shown   map[documentURI]publishParams
}

type received struct {
	Method string
	Params publishParams
	Result json.RawMessage
	Error  *rpcError
}

func newClient(t *testing.T, files map[string]string) *client {
	c := &client{t: t, dir: filepath.Join(testenv.Dir(t), "my projé"), texts: map[string]string{}, shown: map[documentURI]publishParams{}}
	t.Setenv("HOME", testenv.Dir(t))
	must(t, os.Mkdir(c.dir, 0o755))
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o644))
	}
	in, toServer, err := os.Pipe()
	must(t, err)
	fromServer, out, err := os.Pipe()
	must(t, err)
	must(t, fromServer.SetDeadline(time.Now().Add(2*time.Minute)))
	c.to, c.from = sender{out: toServer}, bufio.NewReader(fromServer)
	var log bytes.Buffer
	done := make(chan error)
	go func() { done <- errorAfter(Serve(t.Context(), in, out, &log, "test"), out) }()
	t.Cleanup(func() {
		toServer.Close()
		if err := <-done; err != nil || strings.Contains(log.String(), "panic") {
			t.Errorf("the server ended with %v, and logged %s", err, &log)
		}
		in.Close()
		fromServer.Close()
	})
	c.call("initialize", struct{}{}, new(any))
	return c
}

func errorAfter(err error, closed io.Closer) error {
	closed.Close()
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive(t *testing.T, from *bufio.Reader) (m received) {
	t.Helper()
	header, err := textproto.NewReader(from).ReadMIMEHeader()
	must(t, err)
	length, _ := strconv.Atoi(header.Get("Content-Length"))
	body := make([]byte, length)
	_, err = io.ReadFull(from, body)
	must(t, err)
	must(t, json.Unmarshal(body, &m))
	return m
}

func (c *client) next() received {
	m := receive(c.t, c.from)
	if m.Method != "" {
		c.shown[m.Params.URI] = m.Params
	}
	return m
}

func (c *client) reply() received {
	for {
		if m := c.next(); m.Method == "" {
			return m
		}
	}
}

func (c *client) call(method string, params, result any) {
	c.t.Helper()
	c.to.send(map[string]any{"id": 1, "method": method, "params": params})
	m := c.reply()
	if m.Error != nil {
		c.t.Fatalf("%s: %s", method, m.Error.Message)
	}
	must(c.t, json.Unmarshal(m.Result, result))
}

func (c *client) uri(name string) documentURI { return uriOf(filepath.Join(c.dir, name)) }

// set opens or changes a file, and returns the position of the "‸" that it takes out of the text.
func (c *client) set(name, marked string) position {
	before, after, _ := strings.Cut(marked, "‸")
	c.version++
	doc := map[string]any{"uri": c.uri(name), "version": c.version}
	if _, open := c.texts[name]; open {
		c.to.notify("textDocument/didChange", map[string]any{"textDocument": doc, "contentChanges": []any{map[string]any{"text": before + after}}})
	} else {
		doc["text"] = before + after
		c.to.notify("textDocument/didOpen", map[string]any{"textDocument": doc})
	}
	c.texts[name] = before + after
	return position{strings.Count(before, "\n"), len(utf16.Encode([]rune(before[strings.LastIndex(before, "\n")+1:])))}
}

func (c *client) ask(method, name, marked string, result any) {
	c.t.Helper()
	at := c.set(name, marked)
	c.call("textDocument/"+method, map[string]any{"textDocument": map[string]any{"uri": c.uri(name)}, "position": at, "range": textRange{at, at}}, result)
}

// diagnostics returns a file's, each as the text that it marks, its code and its message.
func (c *client) diagnostics(name string) string {
	// Files are published in order, so this one comes last.
	const last = "~.cordon.hcl"
	for c.set(last, ""); c.shown[c.uri(last)].Version != c.version; {
		c.next()
	}
	var lines []string
	for _, d := range c.shown[c.uri(name)].Diagnostics {
		text := c.texts[name]
		lines = append(lines, fmt.Sprintf("<%s> %s: %s", text[offsetIn(text, d.Range.Start):offsetIn(text, d.Range.End)], d.Code, d.Message))
	}
	return strings.Join(lines, "\n")
}

func offsetIn(text string, p position) int {
	lines := strings.SplitAfter(text, "\n")
	return len(strings.Join(lines[:p.Line], "")) + len(string(utf16.Decode(utf16.Encode([]rune(lines[p.Line]))[:p.Character])))
}

func applied(text string, edits ...textEdit) string {
	for _, edit := range slices.Backward(edits) {
		text = text[:offsetIn(text, edit.Range.Start)] + edit.NewText + text[offsetIn(text, edit.Range.End):]
	}
	return text
}

// expect fails unless got has each text, and none that is given after a "!".
func expect(t *testing.T, what, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if unwanted, negated := strings.CutPrefix(text, "!"); strings.Contains(got, unwanted) == negated {
			t.Errorf("%q: wanted %q in:\n%.1500s", what, text, got)
		}
	}
}
