package run_test

import (
	"crypto/rand"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/testenv"
)

// console is a real terminal with a program in charge of it.
type console struct {
	*transcript
	master, terminal *os.File
}

func (s *sandbox) console(cmd *exec.Cmd) console {
	master, terminal, err := pty.Open()
	check(err)
	check(pty.Setsize(master, &pty.Winsize{Rows: 24, Cols: 80}))
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid, cmd.SysProcAttr.Setctty = true, true
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	check(cmd.Start())
	c := console{&transcript{t: s.t}, master, terminal}
	go func() { _, _ = io.Copy(c, master) }()
	s.t.Cleanup(func() {
		_, _, _ = cmd.Process.Kill(), terminal.Close(), master.Close()
		_ = cmd.Wait()
	})
	return c
}

const prompt = "prompt> "

// shell returns a console with a shell that has job control. It is dash, which
// never repairs the terminal's modes, so that a runner has to.
func (s *sandbox) shell() console {
	s.env = append(s.env, "PS1="+prompt)
	c := s.console(s.outside(testenv.Tool(s.t, "dash"), "-i"))
	c.await(prompt)
	return c
}

func (c console) press(keys string) { must(c.master.WriteString(keys)) }

func (c console) modes() unix.Termios {
	return *must(unix.IoctlGetTermios(int(c.terminal.Fd()), unix.TCGETS))
}

func (c console) awaitRaw() {
	c.t.Helper()
	if !eventually(func() bool { return c.modes().Lflag&unix.ISIG == 0 }) {
		c.t.Fatalf("the runner did not take the keyboard:\n%q", c)
	}
}

func (c console) awaitPrompt(want unix.Termios) {
	c.t.Helper()
	c.await(prompt)
	if got := c.modes(); got != want {
		c.t.Errorf("the terminal's modes are %+v, want %+v", got, want)
	}
}

func TestResizeAndInterrupt(t *testing.T) {
	eachBackend(t, func(_ *testing.T, s *sandbox) {
		s.write("job", `trap 'stty size' WINCH; trap 'echo caught; exit 3' INT
			stty size </dev/tty; while :; do sleep 0.05; done`, 0o644)
		c := s.shell()
		before := c.modes()
		c.press("$RUN sh job; echo status $?\n")
		c.await("24 80\r\n")
		check(pty.Setsize(c.master, &pty.Winsize{Rows: 50, Cols: 132}))
		c.await("50 132\r\n")
		c.press("\x03")
		c.await("caught\r\nstatus 3")
		c.awaitPrompt(before)
	})
}

func TestSuspendAndResume(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		job := s.write(rand.Text(), "echo ready; read line; echo got $line", 0o644)
		c := s.shell()
		before := c.modes()
		for _, line := range []string{"$RUN sh " + job, "sh -c '$RUN sh " + job + "; true'"} {
			c.press(line + "\n")
			c.await("ready")
			c.press("\x1a")
			c.await("Stopped")
			c.awaitPrompt(before)
			for _, process := range processesWith(job) {
				if !eventually(func() bool { return strings.Contains(string(must(os.ReadFile(process+"/stat"))), ") T ") }) {
					t.Errorf("%s is not stopped", process)
				}
			}
			c.press("fg\n")
			c.awaitRaw()
			c.press("hello\r")
			c.await("got hello")
			c.awaitPrompt(before)
		}
	})
}

func TestBackgroundJobCannotReadKeys(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		job := s.write(rand.Text(), "echo ready; read line; echo got $line", 0o644)
		c := s.shell()
		c.press("$RUN sh " + job + " &\n")
		c.await("ready")
		if !eventually(func() bool { c.press("jobs\n"); c.await(prompt); return strings.Contains(c.String(), "Stopped") }) {
			t.Fatalf("the job did not stop:\n%s", c)
		}
		c.press("fg\n")
		c.awaitRaw()
		c.press("hello\r")
		c.await("got hello")
	})
}

func TestPipelineSharesTheKeyboard(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		s.write("writer", "await() { until test -e $1; do sleep 0.02; done; }; echo note >&2; await noted; echo page; await done", 0o644)
		s.write("pager", "read page; echo showing $page; read key </dev/tty; echo pager got $key", 0o644)
		c := s.shell()
		before := c.modes()
		c.press("$RUN sh writer | { sh pager; touch done; }\n")
		// A terminal passes on a line and its end separately, so the pager could print between them.
		c.await("note\r\n")
		s.write("noted", "", 0o644)
		c.await("showing page")
		c.press("q\n")
		c.await("pager got q")
		c.awaitPrompt(before)

		c.press("echo text | $RUN sh pager\n")
		c.await("showing text")
		c.awaitRaw()
		c.press("q\r")
		c.await("pager got q")
		c.awaitPrompt(before)
	})
}

func TestFullScreenEditor(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		testenv.Tool(t, "vim")
		c := s.shell()
		before := c.modes()
		c.press("$RUN vim -u NONE -i NONE -n notes\n")
		c.await("[New")
		c.press(":stop\r")
		c.await("Stopped")
		c.awaitPrompt(before)
		c.press("fg\n")
		c.await("~")
		c.press("ihello\x1b:wq\r")
		c.awaitPrompt(before)
		if text, err := os.ReadFile(filepath.Join(s.dir, "notes")); string(text) != "hello\n" {
			t.Errorf("the file holds %q (%v)", text, err)
		}
	})
}

// Input can be injected only into a terminal that a process holds.
func TestCommandNeverHoldsTheCallersTerminal(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		s.write("job", `for fd in 0 1 2; do test "$(stat -Lc %d:%i /proc/$$/fd/$fd)" = $1 && printf same, || printf own,; done
			test -t 0 && test -c "$(tty)" && stty -echo </dev/tty && echo usable`, 0o644)
		for _, newSession := range []bool{true, false} {
			s.Policy = s.Policy.WithNewSession(newSession)
			c := s.shell()
			before := c.modes()
			c.press("id=$(stat -Lc %d:%i /proc/self/fd/0); $RUN sh job $id\n")
			c.await("own,own,own,usable")
			c.awaitPrompt(before)
			c.press("sh job $id\n")
			c.await("same,same,same,usable")
			if c.modes() == before {
				t.Error("outside the sandbox, the script should have changed the terminal")
			}
		}
	})
}

func TestKilledRunnerRestoresTheTerminal(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		c := s.shell()
		before := c.modes()
		c.press("$RUN cat\n")
		c.awaitRaw()
		runner := must(unix.IoctlGetInt(int(c.master.Fd()), unix.TIOCGPGRP))
		check(unix.Kill(-runner, unix.SIGKILL))
		if !eventually(func() bool { return c.modes() == before }) {
			t.Error("the terminal stayed raw")
		}
	})
}
