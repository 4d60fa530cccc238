// Package serve puts guards behind JSON lines, or behind HTTP.
package serve

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/guard"
	"github.com/cordonc/cordonc/run"
)

const maxLine = 16 << 20

// The causes of a failure that no script had a part in.
const (
	badRequest guard.Cause = "bad_request"
	cannotRun  guard.Cause = "cannot_run"
)

type request struct {
	ID       json.RawMessage `json:"id"`
	Script   string          `json:"script"`
	Source   *string         `json:"source"`
	Call     string          `json:"call"`
	Args     json.RawMessage `json:"args"`
	AtomKeys bool            `json:"atom_keys"`
	Session  string          `json:"session"`
}

type response struct {
	ID       json.RawMessage `json:"id,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    *failure        `json:"error,omitempty"`
	Stdout   string          `json:"stdout,omitempty"`
	Stderr   string          `json:"stderr,omitempty"`
	Replaced bool            `json:"replaced,omitempty"`
}

type failure struct {
	Cause   guard.Cause `json:"cause"`
	Message string      `json:"message"`
	Detail  string      `json:"detail,omitempty"`
	Hint    string      `json:"hint,omitempty"`
	File    string      `json:"file,omitempty"`
	Line    int         `json:"line,omitempty"`
	Column  int         `json:"column,omitempty"`
}

func describe(cause guard.Cause, d diag.Diagnostic) *failure {
	return &failure{cause, d.Message, d.Detail, d.Hint, d.At.Filename(), d.At.Start.Line, d.At.Start.Column}
}

// Lines answers each line of JSON with one, in order, until the input ends. A request
// with neither script nor source is about fallback, which may be the zero Script.
// One that does not set atom_keys has atomKeys.
func Lines(g *guard.Guard, fallback guard.Script, atomKeys bool, in io.Reader, out io.Writer) error {
	lines := bufio.NewReaderSize(in, maxLine)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for {
		line, err := lines.ReadSlice('\n')
		var reply response
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = lines.ReadSlice('\n')
			}
			reply.Error = &failure{Cause: badRequest, Message: fmt.Sprintf("the line is longer than the limit of %d MiB", maxLine>>20)}
		case len(bytes.TrimSpace(line)) > 0:
			reply = answer(g, fallback, request{AtomKeys: atomKeys}, bytes.TrimPrefix(line, []byte("\ufeff")))
		}
		if reply.Result != nil || reply.Error != nil {
			if err := encoder.Encode(reply); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// answer reads the line over the defaults in r.
func answer(g *guard.Guard, fallback guard.Script, r request, line []byte) response {
	script, err := r.decode(g, line, fallback)
	if err != nil {
		return response{ID: r.ID, Error: describe(badRequest, run.Explain(err)[0])}
	}
	var stdout, stderr strings.Builder
	result, err := g.Eval(guard.Request{Script: script, Call: r.Call, Args: r.Args, AtomKeys: r.AtomKeys, Session: r.Session, Stdout: &stdout, Stderr: &stderr})
	reply := response{ID: r.ID, Result: result.Value, Stdout: stdout.String(), Stderr: stderr.String(), Replaced: result.Replaced}
	if errors.As(err, new(guard.ArgsError)) {
		reply.Error = describe(badRequest, run.Explain(err)[0])
	} else if err != nil {
		reply.Error = describe(cannotRun, run.Explain(err)[0])
	} else if result.Failure != nil {
		reply.Error = describe(result.Failure.Cause, result.Failure.Diagnostic)
	}
	return reply
}

func (r *request) decode(g *guard.Guard, line []byte, fallback guard.Script) (guard.Script, error) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(r)
	switch {
	case err != nil:
		return fallback, fmt.Errorf("cannot read the request: %w", err)
	case decoder.More():
		return fallback, errors.New("a line can have only one request")
	case r.Args != nil && r.Call == "":
		return fallback, errors.New("args needs call")
	case r.Source != nil && r.Script != "":
		return fallback, errors.New("give script or source, not both")
	case r.Source != nil:
		return guard.NewScript("source", []byte(*r.Source))
	case r.Script != "":
		return g.ReadScript(r.Script)
	case fallback.File != nil:
		return fallback, nil
	case r.Session != "" && r.Call != "":
		return guard.NewScript("source", nil)
	}
	return fallback, errors.New("give script or source")
}
