//go:build linux || darwin

package run

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/terminal"
)

// job is the state that makes the runner and the command look like one job to a shell.
//
// A command whose input and output are both the terminal gets the keyboard at
// once. Any other may be in a pipeline with a pager, so it starts in the
// background of its own terminal, and gets the keyboard only when the kernel
// stops it for reaching for it.
type job struct {
	stage controlSocket
	// standsIn is [Cmd.ForwardSignals].
	standsIn bool
	warn     func(diag.Diagnostic)

	// relay is nil if the command has no terminal. screen is where its output goes.
	relay  *terminal.Relay
	screen io.Writer

	wantsKeyboard bool
	// askedToStop is true from the runner's SIGTSTP until the command stops.
	askedToStop bool

	// turn is full while a question or job control has the caller's terminal.
	turn chan struct{}
	// stoppedBy and continued are what job control has yet to act on.
	stoppedBy syscall.Signal
	continued bool
	// elsewhere is the command's output that does not go to its terminal, in a run that may ask.
	elsewhere outputGate
}

// pendingTurn returns turn if job control has something to do, and otherwise a channel that is never ready.
func (j *job) pendingTurn() chan<- struct{} {
	if j.stoppedBy != 0 || j.continued {
		return j.turn
	}
	return nil
}

// control acts on a stop or continuation, and gives up the turn. Waiting
// for that keeps a command that stops itself from disturbing a question.
func (j *job) control() {
	stoppedBy := j.stoppedBy
	j.stoppedBy, j.continued = 0, false
	if stoppedBy != 0 {
		j.commandStopped(stoppedBy)
	} else {
		j.resume()
	}
	<-j.turn
}

func (j *job) subscribe(signals chan<- os.Signal) {
	if j.relay != nil {
		signal.Notify(signals, syscall.SIGWINCH, syscall.SIGCONT)
	}
	if !j.standsIn {
		return
	}
	for _, sig := range []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM,
		syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGTSTP, syscall.SIGWINCH, syscall.SIGPIPE,
	} {
		// What nohup has switched off stays off.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
}

// forward passes a signal on, and reports whether it is one that asks for an end.
// Those that a terminal sends go to the command's process group, as they would from one.
func (j *job) forward(sig syscall.Signal, started bool) (asksForEnd bool) {
	switch {
	case sig == syscall.SIGWINCH && j.relay != nil:
		j.relay.Resize()
	case sig == syscall.SIGCONT:
		j.continued = started
	case sig == syscall.SIGPIPE:
		// It is caught so that a closed pipe fails the copy to it, which the command then notices.
	case sig == syscall.SIGTSTP:
		j.askedToStop = true
		j.stage.request(inner.SignalGroup, sig)
	case sig == syscall.SIGINT, sig == syscall.SIGQUIT, sig == syscall.SIGHUP, sig == syscall.SIGWINCH:
		j.stage.request(inner.SignalGroup, sig)
		return sig != syscall.SIGWINCH
	default:
		j.stage.request(inner.SignalCommand, sig)
	}
	return sig == syscall.SIGTERM
}

func (j *job) commandStarted(foreground bool) {
	if j.relay == nil {
		return
	}
	if foreground {
		j.takeKeyboard()
	}
	j.relay.StartOutput(j.screen)
}

func (j *job) commandStopped(sig syscall.Signal) {
	relay, asked := j.relay, j.askedToStop
	j.askedToStop = false
	switch {
	case relay == nil && !asked:
		return // whoever stopped it will continue it
	case relay == nil:
		terminal.Suspend(false)
	case sig == syscall.SIGTTIN || sig == syscall.SIGTTOU:
		j.wantsKeyboard = true
		if !relay.InForeground() {
			j.suspend(false)
		}
		if !relay.InForeground() {
			// The command will stop again at once. With no shell to hold the job, that would spin.
			time.Sleep(100 * time.Millisecond)
		}
	default:
		// A raw terminal sent Ctrl-Z to the command alone, and not to the rest of the job.
		j.suspend(relay.HasKeyboard() && !asked)
	}
	j.resume()
}

func (j *job) suspend(wholeJob bool) {
	if j.standsIn {
		j.relay.Leave()
		terminal.Suspend(wholeJob)
	}
}

// resume continues the command, in the foreground of its terminal if it has use for
// the keyboard and the runner is in the foreground of the caller's.
func (j *job) resume() {
	kind := inner.ResumeBackground
	if relay := j.relay; relay != nil {
		relay.Resize()
		if relay.InForeground() && relay.Screen.Resume() {
			// A full-screen program has an empty screen now, and redraws on this signal.
			j.stage.request(inner.SignalGroup, syscall.SIGWINCH)
		}
		if j.wantsKeyboard && relay.InForeground() {
			kind = inner.ResumeForeground
			j.takeKeyboard()
		} else {
			relay.ReleaseKeyboard()
		}
	}
	j.stage.request(kind, 0)
}

func (j *job) takeKeyboard() {
	if err := j.relay.TakeKeyboard(); err != nil {
		j.warnOfKeys(err)
	}
}

func (j *job) warnOfKeys(err error) {
	j.warn(diag.Warningf(diag.Range{}, "cannot pass keys to the command: %v", err))
}
