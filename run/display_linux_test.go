package run_test

import (
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// display is all that a user sees: the text with its colours, the cursor, the modes and the length of the history.
func (e emulator) display() string {
	return e.tmux("capture-pane", "-p", "-e", ";", "display-message", "-p",
		"#{cursor_x},#{cursor_y} #{alternate_on} #{cursor_flag} #{keypad_flag} #{scroll_region_upper}-#{scroll_region_lower} #{history_size}")
}

// settled returns the display once it has stopped changing.
func (e emulator) settled() (display string) {
	same := 0
	eventually(func() bool {
		if now := e.display(); now != display {
			display, same = now, 0
		}
		same++
		return same == 8
	})
	return display
}

func TestQuestionLeavesTheDisplay(t *testing.T) {
	// Like programs on Node, this one draws only when its size has changed.
	const longRunning = `draw() { test "$(stty size)" = "$size" || { size=$(stty size); printf '\033[H\033[2Jsize %s\033[9;9Hready' "$size"; }; }
		printf '\033[?1049h'; head -c 1100000 /dev/zero | tr '\0' '\r'; size=$(stty size); printf '\033[Hsize %s\033[9;9Hready' "$size"
		trap draw WINCH; while :; do sleep 0.05; done`
	for name, c := range map[string]struct{ tool, script, ready string }{
		"vim":          {"vim", `vim -u NONE -i NONE -n -N -c 'set number hlsearch' -c vsplit -c /55 text`, "55"},
		"less":         {"less", `less -R +G text`, "(END)"},
		"short less":   {"less", `echo één | less`, "(END)"},
		"top":          {"top", `top -d 1000`, "COMMAND"},
		"main screen":  {"sh", `seq 40; stty raw -echo; printf '\033[32m> typed\r\nready\033[A'; sleep 1000`, "ready"},
		"progress":     {"sh", `seq 40; printf '\033[2A50%%\nready'; sleep 1000`, "ready"},
		"region":       {"sh", `printf '\033[?1049h\033[3;9r\033[9H\033[44m'; seq 20; printf '\033(0lqk\033(Bready'; sleep 1000`, "ready"},
		"long running": {"sh", longRunning, "ready"},
	} {
		t.Run(name, func(t *testing.T) {
			s := oneSandbox(t)
			testenv.Tool(t, c.tool)
			s.asking("echo secret >a; echo secret >b")
			s.prepare("seq 100 >text; mkfifo go")
			s.write("job", "export TERM=screen; for f in a b; do read x <go; cat $D/$f >got-$f; done &\n"+c.script, 0o644)
			e := s.emulator()
			e.enter("$RUN sh job")
			e.awaitText(c.ready)
			before := e.settled()
			for _, file := range []string{"a", "b"} {
				s.write("go", "\n", 0o644)
				e.awaitText("Allow?")
				e.awaitText("/" + file + `"`)
				e.enter("y")
				if !eventually(func() bool { return e.display() == before }) {
					t.Fatalf("before the question:\n%s\nafter it:\n%s", before, e.display())
				}
			}
		})
	}
}

func TestKilledRunnerLeavesTheQuestionsScreen(t *testing.T) {
	s := oneSandbox(t)
	s.asking("echo secret >a")
	s.write("job", `stty raw; echo drawn; cat $D/a`, 0o644)
	e := s.emulator()
	e.enter("sh -c 'echo $$ >pid; exec $RUN sh job'")
	e.awaitText("Allow?")
	if strings.Contains(e.text(), "drawn") {
		t.Errorf("the question is on the command's screen:\n%s", e.text())
	}
	s.killRunner()
	e.awaitModes(usualModes)
	e.awaitText("drawn")
}
