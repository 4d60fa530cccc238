package guard

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/socketpair"
	"github.com/cordonc/cordonc/internal/guard/wire"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

func (g *Guard) start() error {
	g.starts++
	// The policy is resolved anew, since the files that its patterns match may have changed.
	resolved, problems := g.loaded.Resolve([]string{string(g.language.Name())}, policy.SearchShallow)
	if err := problems.Err(); err != nil {
		return err
	}
	// Time and output are counted for each request, and not over the worker's life.
	limits := resolved.Limits
	limits.WallTime.Value, limits.OutputSize.Value = 0, 0
	limits.Memory.Value = cmp.Or(limits.Memory.Value, defaultMemory)

	// One context ends both, so that the worker's clock also bounds what it asks of its write helper.
	ctx, kill := context.WithCancelCause(context.Background())
	w, warn := &worker{Guard: g, ctx: ctx, kill: kill}, g.warn
	var starting sync.WaitGroup
	var writeHelperErr error
	if g.launch.WriteHelper {
		// Its sandbox has all the warnings that the worker's would.
		w.writeHelper, warn = &worker{Guard: g, ctx: ctx, kill: kill}, nil
		starting.Go(func() { writeHelperErr = w.writeHelper.start(resolved.ForWorker(limits, false), g.warn) })
	}
	err := w.start(resolved.ForWorker(limits, g.launch.ReadOnly), warn)
	starting.Wait()
	if err := cmp.Or(writeHelperErr, err); err != nil {
		w.close()
		return err
	}
	g.worker = w
	return nil
}

// start returns once the worker is ready. Whether it fails or not, the worker must be closed.
func (w *worker) start(sandbox *policy.Resolved, warn func(diag.Diagnostic)) error {
	w.clock = time.AfterFunc(startTime, func() { w.kill(errOutOfTime) })
	// Unlike a pipe, a socket cannot be opened again through /dev/stdout by a script that may write files.
	ours, theirs, err := socketpair.New("worker's socket")
	if err != nil {
		return err
	}
	cmd := run.CommandContext(w.ctx, sandbox, w.launch.Command[0], w.launch.Command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, &w.stderrHead
	cmd.Backend, cmd.AcceptGaps, cmd.Warn, cmd.Approve = w.options.Backend, w.options.AcceptGaps, warn, w.approve
	cmd.MeasureMemory = true
	err = cmd.Start()
	_ = theirs.Close()
	if err != nil {
		_ = ours.Close()
		return err
	}
	w.cmd, w.socket, w.conn = cmd, ours, wire.NewConn(ours)
	if failure := w.exchange(Request{}, startTime, wire.Setup, w.launch.Setup...).Failure; failure != nil {
		if index, err := strconv.Atoi(failure.At.Filename()); err == nil && index >= 0 && index < len(w.launch.Places) {
			failure.At = w.launch.Places[index]
		} else {
			failure.Message = "cannot start the guard: " + failure.Message
		}
		return diag.List{failure.Diagnostic}
	}
	return nil
}

func (w *worker) close() {
	w.clock.Stop()
	w.kill(nil)
	if w.cmd != nil {
		_, _ = w.cmd.Wait(), w.socket.Close()
	}
	if w.writeHelper != nil {
		w.writeHelper.close()
	}
}
