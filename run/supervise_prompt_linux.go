package run

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/ask"
	"github.com/cordonc/cordonc/internal/terminal"
)

// prompt returns the way to the user: a popup if the policy wants one and there can be one, or else the terminal.
func (s *session) prompt() ask.Prompt {
	var popup string
	if wanted := s.Policy.Policy.Ask.Popup; wanted.On {
		if os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "" {
			popup, _ = s.findTool("", "zenity", "kdialog")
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
		answer, err := s.askOnTerminal(ctx, q)
		if err != nil && !told {
			told = true
			s.warn(diag.Warningf(s.Policy.Policy.Ask.Block.At, "there is no terminal to ask on, so every answer is no; the first question: %s", q))
		}
		return answer
	}
}

// askOnTerminal uses the caller's terminal, which the command never holds.
func (s *session) askOnTerminal(ctx context.Context, q ask.Question) (answer ask.Answer, err error) {
	// A file of its own can be given a deadline, without the caller's becoming non-blocking.
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if stream := cmp.Or(asTerminal(s.Stdin), asTerminal(s.Stderr)); err != nil && stream != nil {
		tty, err = os.OpenFile("/proc/self/fd/"+strconv.Itoa(int(stream.Fd())), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		return ask.No, err
	}
	defer tty.Close()
	defer context.AfterFunc(ctx, func() { _ = tty.SetReadDeadline(time.Now()) })()

	converse := func() { err = terminal.InLineMode(tty, func() { answer = ask.OnTerminal(tty, q) }) }
	if s.job.relay == nil {
		converse()
	} else {
		s.job.relay.Aside(converse)
	}
	return answer, err
}

func (s *session) keepable(q ask.Question) bool {
	return s.Keep != nil && utf8.ValidString(q.Subject) && (q.Needs != ask.Connect || s.KeepsHosts)
}
