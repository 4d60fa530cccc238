package guard

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/guard/wire"
	"github.com/cordonc/cordonc/run"
)

const (
	// startTime is how long a worker has to get ready. No script has run by then.
	startTime = time.Minute
	// exitTime is how long a worker that has closed its socket has to end.
	exitTime     = 5 * time.Second
	statusKilled = 128 + int(syscall.SIGKILL)
)

var errOutOfTime = errors.New("out of time")

// worker is one sandbox with a guard in it.
type worker struct {
	*Guard
	cmd    *run.Cmd
	socket *os.File
	conn   *wire.Conn
	ctx    context.Context
	kill   context.CancelCauseFunc
	clock  *time.Timer
	// stderrHead is the start of what the runtime itself wrote.
	stderrHead prefix
	// busy is the time spent on requests, which bounds what they took of cpu_time.
	busy  time.Duration
	spent bool
	// writeHelper is nil unless the launch has one. The two end together.
	writeHelper *worker
}

// prefix keeps the first bytes that are written to it.
type prefix []byte

func (p *prefix) Write(data []byte) (int, error) {
	const kept = 600
	*p = append(*p, data[:min(len(data), kept-len(*p))]...)
	return len(data), nil
}

func (w *worker) eval(request Request, arguments string) Result {
	wanted := "value"
	if request.Discard {
		wanted = ""
	} else if request.Strict {
		wanted = wire.Strict
	}
	keys := ""
	if request.AtomKeys {
		keys = "atoms"
	}
	script, began := request.Script, time.Now()
	result := w.exchange(request, w.limits.WallTime.Value, wire.Eval, script.wireName(), string(script.Text), request.Call, arguments, request.Session, wanted, keys)
	// The kernel counts cpu_time over the worker's life, and one request should not pay for the others.
	if w.busy += time.Since(began); w.limits.CPUTime.Value > 0 && w.busy > w.limits.CPUTime.Value/2 {
		w.spent = true
	}
	return result
}

// exchange sends a frame, and serves the worker until it has answered.
func (w *worker) exchange(request Request, allowed time.Duration, kind wire.Kind, fields ...string) Result {
	w.clock.Reset(allowed)
	defer func() { w.spent = !w.clock.Stop() || w.spent }()
	room := int64(w.limits.OutputSize.Value)
	first := "first"
	err := w.conn.Send(kind, fields...)
	for err == nil {
		var frame wire.Frame
		if frame, err = w.conn.Receive(); err != nil {
			break
		}
		switch text := frame.Fields[0]; frame.Kind {
		case wire.Stdout, wire.Stderr:
			to := request.Stdout
			if frame.Kind == wire.Stderr {
				to = request.Stderr
			}
			if to != nil {
				if _, err := io.WriteString(to, text[:min(int64(len(text)), room)]); err != nil {
					return w.abandon(Crashed, run.StatusFailure, diag.Errorf(diag.Range{}, "cannot write the script's output: %v", err))
				}
			}
			if room -= int64(len(text)); room < 0 {
				return w.overLimit(run.OutputSize)
			}
		case wire.Ask:
			if w.launch.Serve == nil || request.Script.File == nil {
				return w.explain(wire.ErrMalformed)
			}
			answer, delegate := w.launch.Serve(w.ctx, request.Script, text, frame.Fields[1])
			if delegate && w.writeHelper == nil {
				return w.explain(wire.ErrMalformed)
			} else if delegate {
				if answer, err = w.writeHelper.ask(text, frame.Fields[1], first); err != nil {
					w.spent = true
					return w.writeHelper.explain(err)
				}
				first = ""
			}
			err = w.conn.Send(wire.Answer, answer)
		case wire.Spent:
			w.spent = true
		case wire.Value:
			if value := json.RawMessage(text); !json.Valid(value) {
				err = wire.ErrMalformed
			} else if !request.Discard && kind == wire.Eval && int64(len(value)) > room {
				return w.overLimit(run.OutputSize)
			} else {
				return Result{Value: value}
			}
		case wire.Refused, wire.Raised:
			return Result{Failure: failureIn(frame, request.Script)}
		case wire.Exited:
			status, _ := strconv.Atoi(text)
			return Result{Failure: &Failure{Exited, status & 0xff, diag.Errorf(diag.Range{}, "the script exited with status %d", status&0xff)}}
		default:
			err = wire.ErrMalformed
		}
	}
	return w.explain(err)
}

func (w *worker) ask(fields ...string) (string, error) {
	if err := w.conn.Send(wire.Ask, fields...); err != nil {
		return "", err
	}
	frame, err := w.conn.Receive()
	return frame.Fields[0], err
}

func (w *worker) abandon(cause Cause, status int, d diag.Diagnostic) Result {
	w.spent = true
	return Result{Failure: &Failure{cause, status, d}}
}

func (w *worker) overLimit(limit run.Limit) Result {
	status, at, amount := run.StatusWallTime, w.limits.WallTime.At, w.limits.WallTime.Value.String()
	if limit == run.OutputSize {
		status, at, amount = statusKilled, w.limits.OutputSize.At, humanize.IBytes(uint64(w.limits.OutputSize.Value))
	}
	return w.limited(limit, status, diag.Errorf(at, "the script was ended by its %s limit of %s", limit, amount))
}

func (w *worker) limited(limit run.Limit, status int, d diag.Diagnostic) Result {
	if d.At.File == nil {
		d = d.WithHint("that is the default; set %s in a limits block", limit)
	}
	return w.abandon(Limited, status, d)
}

// explain says why the worker can no longer be spoken to.
func (w *worker) explain(err error) Result {
	switch {
	case errors.Is(context.Cause(w.ctx), errOutOfTime):
		return w.overLimit(run.WallTime)
	case errors.Is(err, wire.ErrTooLarge):
		return w.abandon(Limited, statusKilled, diag.Errorf(diag.Range{}, "the script gave more than the limit of %s of output at once", humanize.IBytes(wire.MaxFrame)))
	case errors.Is(err, wire.ErrMalformed):
		return w.abandon(Crashed, run.StatusFailure, diag.Errorf(diag.Range{}, "the worker broke the protocol"))
	}
	w.clock.Reset(exitTime)
	ended := w.cmd.Wait()
	exit, ok := errors.AsType[*run.ExitError](ended)
	switch {
	case ok && exit.Limit != "":
		return w.limited(exit.Limit, exit.Status, *exit.Cause)
	case ended == nil:
		ended = errors.New("exit status 0")
	}
	d := diag.Errorf(diag.Range{}, "the worker ended without an answer: %v", ended)
	d.Detail, _, _ = strings.Cut(strings.TrimSpace(string(w.stderrHead)), "\n")
	return w.abandon(Crashed, run.Status(ended), d)
}
