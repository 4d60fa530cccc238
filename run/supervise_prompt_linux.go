package run

import (
	"context"
	"os"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/janitor"
	"github.com/cordonc/cordonc/internal/sandbox/terminal"
)

// newPrompt returns the way to the user: a popup if the policy wants one and there can be one, or else the terminal.
func newPrompt(s *session) ask.Prompt {
	var popup string
	if wanted := s.Policy.Policy.Ask.Popup; wanted.On {
		if os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "" {
			popup, _ = findTool(s.Policy, "", "zenity", "kdialog")
		}
		if popup == "" {
			s.warn(diag.Warningf(wanted.At, "a popup needs a display and zenity or kdialog, so questions go to the terminal"))
		}
	}
	told := false
	return func(ctx context.Context, q ask.Question) ask.Answer {
		if popup != "" {
			return ask.InPopup(ctx, popup, q)
		}
		// Until then the runner may still be setting the terminal's modes.
		select {
		case <-s.started:
		case <-ctx.Done():
			return ask.No
		}
		answer, err := askOnTerminal(ctx, s, q)
		if err != nil && !told {
			told = true
			s.warn(diag.Warningf(s.Policy.Policy.Ask.Block.At, "there is no terminal to ask on, so every answer is no; the first question: %s", q))
		}
		return answer
	}
}

// askOnTerminal uses the caller's terminal, which the command never holds.
func askOnTerminal(ctx context.Context, s *session, q ask.Question) (answer ask.Answer, err error) {
	tty, err := openTerminal(s.Cmd)
	if err != nil {
		return ask.No, err
	}
	defer tty.Close()
	select {
	case s.job.turn <- struct{}{}:
		defer func() { <-s.job.turn }()
	case <-ctx.Done():
		return ask.No, nil
	}

	dialog := &terminal.Dialog{Terminal: tty}
	if gate := &s.job.elsewhere; len(gate.sources) > 0 {
		awaitReaders(gate.sources)
		gate.closed.Lock()
		defer gate.closed.Unlock()
		dialog.Settle = func() { awaitReaders(gate.destinations) }
	}
	converse := func() {
		var modes terminal.Modes
		if modes, err = dialog.Open(); err != nil {
			return
		}
		_ = s.janitor.Add(janitor.Task{Question: &modes})
		answer = ask.OnTerminal(ctx, dialog, q)
		dialog.Close()
		_ = s.janitor.Add(janitor.Task{Question: &terminal.Modes{}})
	}
	if s.job.relay == nil {
		converse()
	} else if err := s.job.relay.Aside(converse); err != nil {
		s.job.warnOfKeys(err)
	}
	return answer, err
}

// awaitReaders gives the readers of pipes a moment to pass on what those hold, so that it
// shows before a question. The question's safety does not depend on their finishing.
func awaitReaders(pipes []*os.File) {
	const step, patience = 20 * time.Millisecond, 200 * time.Millisecond
	for deadline := time.Now().Add(patience); slices.ContainsFunc(pipes, hasUnread) && time.Now().Before(deadline); {
		time.Sleep(step)
	}
	time.Sleep(step)
}

func hasUnread(pipe *os.File) (holds bool) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			unread, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
			holds = unread > 0
		})
	}
	return holds
}

func (c *Cmd) keepable(q ask.Question) bool {
	return c.Keep != nil && utf8.ValidString(q.Subject) && (q.Needs != ask.Connect || c.KeepsHosts)
}
