// Package engine is the worker of the JavaScript guard. Its init takes over a
// process that was started as [reexec.JavaScriptWorker]. One such process runs
// scripts. Another, the write helper, runs none and works on files for the first.
//
// A script gets a goja runtime of its own, from which every global that is not
// listed here has been removed. No Go value is ever handed to it: what the host
// offers takes and gives strings and numbers.
package engine

import (
	"encoding/json"
	"io"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/dop251/goja"

	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/internal/guard/javascript/service"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
	"github.com/cordonc/cordonc/internal/guard/wire"
)

func init() {
	reexec.JavaScriptWorker.Main(func() (status int) {
		// Some built-ins recurse in Go, where the default limit is a gigabyte.
		debug.SetMaxStack(128 << 20)
		serve(struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stdout})
		return 0
	})
}

// maxScripts is how many loaded scripts are kept for later calls.
const maxScripts = 100

type worker struct {
	service.Setup
	conn     *wire.Conn
	files    files
	scripts  map[script]*realm
	sessions map[string]*realm
	// programs has the guard's own JavaScript, compiled.
	programs map[string]*goja.Program
}

type script struct{ name, text string }

func serve(stream io.ReadWriter) {
	w := &worker{conn: wire.NewConn(stream), scripts: map[script]*realm{}, sessions: map[string]*realm{}, programs: map[string]*goja.Program{}}
	if frame, err := w.conn.Receive(); err != nil || json.Unmarshal([]byte(frame.Fields[0]), &w.Setup) != nil {
		return
	}
	w.files = files{dir: w.Root, quota: w.Quota}
	w.send(wire.Value, "null")
	for {
		frame, err := w.conn.Receive()
		if err != nil {
			return
		}
		f := frame.Fields
		if frame.Kind == wire.Ask {
			// Others may have changed the root since the last request.
			w.files.counted = w.files.counted && f[2] == ""
			w.send(wire.Answer, w.files.answer(f[1]))
		} else {
			w.conclude(w.eval(script{f[0], f[1]}, f[2], f[3], f[4], f[5]))
		}
	}
}

// send ends the worker if cordonc has gone.
func (w *worker) send(kind wire.Kind, fields ...string) {
	if w.conn.Send(kind, fields...) != nil {
		os.Exit(1)
	}
}

// ask returns the answer of a service outside the sandbox, as JSON.
func (w *worker) ask(name, argument string) string {
	w.send(wire.Ask, name, argument)
	frame, err := w.conn.Receive()
	if err != nil {
		os.Exit(1)
	}
	return frame.Fields[0]
}

// scriptExit is how a script stops without a value. The script cannot catch it.
type scriptExit struct {
	kind    wire.Kind
	problem syntax.Problem
	status  int
}

func (e *scriptExit) Error() string { return e.problem.Message }

func refusal(problem *syntax.Problem) *scriptExit {
	return &scriptExit{kind: wire.Refused, problem: *problem}
}

func (w *worker) conclude(value string, end *scriptExit) {
	switch {
	case end == nil:
		w.send(wire.Value, value)
	case end.kind == wire.Exited:
		w.send(wire.Exited, strconv.Itoa(end.status))
	default:
		p := end.problem
		w.send(end.kind, p.File, strconv.Itoa(p.Line), strconv.Itoa(p.Column), p.Message, p.Hint)
	}
}

func (w *worker) eval(s script, call, arguments, session, wanted string) (string, *scriptExit) {
	r, loaded := w.sessions[session], false
	if session == "" && call != "" {
		r, loaded = w.scripts[s]
	}
	if r == nil {
		r = newRealm(w, s.name)
	}
	if session != "" {
		w.sessions[session] = r
	}

	result := "null"
	end := r.protect(func() {
		value := goja.Undefined()
		if !loaded {
			value = r.settle(r.run(s, call == ""))
			if session == "" && call != "" {
				if len(w.scripts) >= maxScripts {
					clear(w.scripts)
				}
				w.scripts[s] = r
			}
		}
		if call != "" {
			value = r.settle(r.call(call, arguments))
		}
		if wanted != "" {
			result = r.encode(value, call != "" || wanted == wire.Strict)
		}
	})
	return result, end
}
