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

// controlJob acts on a stop or continuation, and gives up the turn. Waiting
// for that keeps a command that stops itself from disturbing a question.
func (s *session) controlJob() {
	stoppedBy := s.job.stoppedBy
	s.job.stoppedBy, s.job.continued = 0, false
	if stoppedBy != 0 {
		s.commandStopped(stoppedBy)
	} else {
		s.resume()
	}
	<-s.job.turn
}

func (s *session) subscribe(signals chan<- os.Signal) {
	if s.job.relay != nil {
		signal.Notify(signals, syscall.SIGWINCH, syscall.SIGCONT)
	}
	if !s.ForwardSignals {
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
func (s *session) forward(sig syscall.Signal) (asksForEnd bool) {
	switch {
	case sig == syscall.SIGWINCH && s.job.relay != nil:
		s.job.relay.Resize()
	case sig == syscall.SIGCONT:
		s.job.continued = s.hasStarted()
	case sig == syscall.SIGPIPE:
		// It is caught so that a closed pipe fails the copy to it, which the command then notices.
	case sig == syscall.SIGTSTP:
		s.job.askedToStop = true
		s.ask(inner.SignalGroup, sig)
	case sig == syscall.SIGINT, sig == syscall.SIGQUIT, sig == syscall.SIGHUP, sig == syscall.SIGWINCH:
		s.ask(inner.SignalGroup, sig)
		return sig != syscall.SIGWINCH
	default:
		s.ask(inner.SignalCommand, sig)
	}
	return sig == syscall.SIGTERM
}

func (s *session) commandStarted() {
	if s.job.relay == nil {
		return
	}
	if s.spec.Foreground {
		s.takeKeyboard()
	}
	s.job.relay.StartOutput(s.job.screen)
}

func (s *session) commandStopped(sig syscall.Signal) {
	relay, asked := s.job.relay, s.job.askedToStop
	s.job.askedToStop = false
	switch {
	case relay == nil && !asked:
		return // whoever stopped it will continue it
	case relay == nil:
		terminal.Suspend(false)
	case sig == syscall.SIGTTIN || sig == syscall.SIGTTOU:
		s.job.wantsKeyboard = true
		if !relay.InForeground() {
			s.suspend(false)
		}
		if !relay.InForeground() {
			// The command will stop again at once. With no shell to hold the job, that would spin.
			time.Sleep(100 * time.Millisecond)
		}
	default:
		// A raw terminal sent Ctrl-Z to the command alone, and not to the rest of the job.
		s.suspend(relay.HasKeyboard() && !asked)
	}
	s.resume()
}

func (s *session) suspend(wholeJob bool) {
	if s.ForwardSignals {
		s.job.relay.Leave()
		terminal.Suspend(wholeJob)
	}
}

// resume continues the command, in the foreground of its terminal if it has use for
// the keyboard and the runner is in the foreground of the caller's.
func (s *session) resume() {
	kind := inner.ResumeBackground
	if relay := s.job.relay; relay != nil {
		relay.Resize()
		if relay.InForeground() && relay.Screen.Resume() {
			// A full-screen program has an empty screen now, and redraws on this signal.
			s.ask(inner.SignalGroup, syscall.SIGWINCH)
		}
		if s.job.wantsKeyboard && relay.InForeground() {
			kind = inner.ResumeForeground
			s.takeKeyboard()
		} else {
			relay.ReleaseKeyboard()
		}
	}
	s.ask(kind, 0)
}

func (s *session) takeKeyboard() {
	if err := s.job.relay.TakeKeyboard(); err != nil {
		s.warnOfKeys(err)
	}
}

func (s *session) warnOfKeys(err error) {
	s.warn(diag.Warningf(diag.Range{}, "cannot pass keys to the command: %v", err))
}
