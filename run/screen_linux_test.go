package run_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

// emulator is a tmux with a shell in it, which tells what a user would see.
type emulator struct {
	t      *testing.T
	socket string
}

func (s *sandbox) emulator() emulator {
	e := emulator{s.t, filepath.Join(testenv.Dir(s.t), "socket")}
	s.expect(s.outside(testenv.Tool(s.t, "tmux"), "-S", e.socket, "-f", os.DevNull, "new-session", "-d", "-x", "200", "-y", "24", "env", "PS1="+prompt, "dash", "-i"), 0, "^$")
	s.t.Cleanup(func() { e.tmux("kill-server") })
	e.awaitText(strings.TrimSpace(prompt))
	return e
}

func (e emulator) tmux(args ...string) string {
	return strings.TrimSpace(string(must(exec.Command("tmux", append([]string{"-S", e.socket}, args...)...).Output())))
}

func (e emulator) enter(line string) { e.tmux("send-keys", "-l", line+"\r") }

func (e emulator) text() string { return e.tmux("capture-pane", "-p") }

func (e emulator) awaitText(text string) {
	e.t.Helper()
	if !eventually(func() bool { return strings.Contains(e.text(), text) }) {
		e.t.Fatalf("no %q on the screen:\n%s", text, e.text())
	}
}

const (
	fullScreen      = `printf '\033[?1049h\033[?25l\033[?1002h\033[?1h\033=\033[3;9r'`
	fullScreenModes = "1 0 1 1 1 2-8"
	usualModes      = "0 1 0 0 0 0-23"
)

func (e emulator) awaitModes(want string) {
	e.t.Helper()
	const format = "#{alternate_on} #{cursor_flag} #{mouse_any_flag} #{keypad_cursor_flag} #{keypad_flag} #{scroll_region_upper}-#{scroll_region_lower}"
	var got string
	if !eventually(func() bool { got = e.tmux("display-message", "-p", format); return got == want }) {
		e.t.Fatalf("the modes are %q, want %q:\n%s", got, want, e.text())
	}
}

func TestScreenIsRestored(t *testing.T) {
	s := oneSandbox(t)
	s.Policy.Limits.OutputSize = policy.Limit[policy.Bytes]{Value: 4096}
	s.write("job", fullScreen+`; read next; eval "$next"`, 0o644)
	e := s.emulator()
	for i, end := range []string{"exit", "kill -KILL $$", "yes", `printf '\033]0;unfinished'`} {
		e.enter("$RUN sh job; echo over $((" + strconv.Itoa(i) + "))")
		e.awaitModes(fullScreenModes)
		e.enter(end)
		e.awaitText("over " + strconv.Itoa(i))
		e.awaitModes(usualModes)
	}

	e.enter("sh -c 'echo $$ >pid; exec $RUN sh job'")
	e.awaitModes(fullScreenModes)
	e.tmux("send-keys", "C-z")
	e.awaitText("Stopped")
	e.awaitModes(usualModes)
	e.enter("fg")
	e.awaitModes(fullScreenModes)
	s.killRunner()
	e.awaitModes(usualModes)
}

// killRunner kills the process whose ID is in the file "pid".
func (s *sandbox) killRunner() {
	pid := strings.TrimSpace(string(must(os.ReadFile(filepath.Join(s.dir, "pid")))))
	check(unix.Kill(must(strconv.Atoi(pid)), unix.SIGKILL))
}

func TestTidyOutputGetsNothingAdded(t *testing.T) {
	s := oneSandbox(t)
	c := s.console(s.outside("sh", "-c", `$RUN printf '\033[31mred\033[0m'; echo .`))
	c.await(".\r\n")
	if got := c.String(); got != "\x1b[31mred\x1b[0m.\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestQuestionShowsWhateverCameBefore(t *testing.T) {
	s := oneSandbox(t)
	dir := s.asking("echo secret >a")
	s.write("job", `printf '\033[8m\033(0\033[?7l\033[1;2r\033Punfinished'; cat $D/a >got`, 0o644)
	e := s.emulator()
	for _, rest := range []string{"", "| cat"} {
		e.enter(`printf '\033c'; $RUN sh job ` + rest + `; printf '\033\\\033c'; cat got`)
		e.awaitText("Allow?")
		styled := e.tmux("capture-pane", "-p", "-e")
		if !strings.Contains(styled, `wants to read "`+dir+`/a"`) || strings.Contains(styled, "\x1b[8m") || strings.Contains(styled, "\x0e") {
			t.Errorf("the screen shows %q", styled)
		}
		e.enter("y")
		e.awaitText("secret")
		e.enter(`printf '\033c'; echo clear$?`)
		e.awaitText("clear0")
	}
}

func TestNothingIsPrintedOverAQuestion(t *testing.T) {
	const forge = `until test -e go; do sleep 0.01; done; touch tried; printf '\033[2Aforged'`
	for name, line := range map[string]string{
		"output":       `$RUN sh job | cat`,
		"error":        `$RUN sh job 2>&1 </dev/null | cat`,
		"slow reader":  `$RUN sh -c 'cat $D/a' | { sh forge; cat; }`,
		"followed log": `: >log; tail -f -s 0.01 --pid $$ log & $RUN sh job >log`,
	} {
		t.Run(name, func(t *testing.T) {
			s := oneSandbox(t)
			s.asking("echo secret >a")
			s.write("forge", forge, 0o644)
			s.write("job", "sh forge & cat $D/a; wait", 0o644)
			c := s.console(s.outside("sh", "-c", line+"; read end"))
			c.await("Allow? ")
			c.awaitStoppedOutput()
			s.write("go", "", 0o644)
			eventually(func() bool { return s.named("tried") != nil })
			if shown := c.String(); !strings.HasSuffix(shown, "Allow? ") || !c.outputIsStopped() {
				t.Errorf("the question is not the last thing shown: %q", shown)
			}
			c.press("y\n")
			c.await("secret")
			if !eventually(func() bool { return strings.Contains(c.String(), "\x1b[2Aforged") }) {
				t.Errorf("the output was lost: %q", c)
			}
		})
	}
}

func (c console) outputIsStopped() bool {
	terminal := []unix.PollFd{{Fd: int32(c.terminal.Fd()), Events: unix.POLLOUT}}
	ready, err := unix.Poll(terminal, 0)
	return err == nil && ready == 0
}

func (c console) awaitStoppedOutput() {
	c.t.Helper()
	// A terminal is also not ready while a write to it lasts.
	var times int
	if !eventually(func() bool {
		if times++; !c.outputIsStopped() {
			times = 0
		}
		return times == 10
	}) {
		c.t.Fatalf("the terminal's output goes on: %q", c)
	}
}

func TestOnlyTypedAnswersCount(t *testing.T) {
	s := oneSandbox(t)
	s.asking("echo secret >a")
	c := s.console(s.sh(`echo ready; until test -e go; do sleep 0.01; done; cat $D/a`))
	c.await("ready")
	c.press("y")
	c.await("y")
	s.write("go", "", 0o644)
	// The rest of an answer to a false question, and replies that hold an answer or keys that edit a line.
	for _, input := range []string{"", "\x1bP0$r\ny", "\x1b]lforged\x15y", "\x1b\x7fy"} {
		c.answer("", input)
	}
	c.answer("", "n")
	c.finish("Permission denied", 1)
	if strings.Contains(c.String(), "forged") {
		t.Errorf("a reply was echoed: %q", c)
	}
}

func TestStoppingDoesNotDisturbAQuestion(t *testing.T) {
	s := oneSandbox(t)
	s.asking("echo secret >a")
	job := s.write("job", `cat $D/a & until test -e go; do sleep 0.01; done; kill -STOP $$; wait`, 0o644)
	c := s.shell()
	before := c.modes()
	c.press("$RUN sh " + job + "\n")
	c.await("Allow? ")
	s.write("go", "", 0o644)
	if !eventually(func() bool {
		return slices.ContainsFunc(processesWith("sh\x00"+job), func(process string) bool {
			stat, _ := os.ReadFile(process + "/stat")
			return strings.Contains(string(stat), "(sh) T ")
		})
	}) {
		t.Fatal("the command did not stop")
	}
	c.press("y\n")
	c.await("y\x1b[0m")
	c.await("Stopped")
	c.awaitPrompt(before)
}

func TestKilledRunnerRestartsOutput(t *testing.T) {
	s := oneSandbox(t)
	s.asking("echo secret >a")
	c := s.shell()
	before := c.modes()
	c.press(`sh -c 'echo $$ >pid; exec $RUN cat $D/a' </dev/null 2>&1 | cat` + "\n")
	c.await("Allow? ")
	c.awaitStoppedOutput()
	s.killRunner()
	c.await(prompt)
	if !eventually(func() bool { return c.modes() == before }) {
		t.Error("the terminal kept the question's modes")
	}
}

func TestPipesStayExactInARunThatAsks(t *testing.T) {
	s := oneSandbox(t)
	s.asking("seq 100000 >a")
	c := s.console(s.outside("sh", "-c", `$RUN sh -c 'seq 100000; cat $D/a' | cksum >got; cat $D/a $D/a | cksum | cmp - got && echo same
		{ $RUN yes; echo status $? >&2; } | head -n1; read end`))
	c.answer("/a", "y")
	c.await("same")
	c.await("status 141")
}
