//go:build linux || darwin

package terminal

import (
	"strings"
	"testing"
)

func TestResetTakesBackWhatIsLeft(t *testing.T) {
	for output, want := range map[string]string{
		"plain é\x07\r\n": "",
		"^[1;31mred^[22;39m ^[38;5;1;4mx^[m ^[4:3m^[4:0m":  "",
		"^[?1049h^[?25l^[1;24r^=^[>1u^[<u^>^[?25h^[?1049l": "",
		"^]0;title\x07^]11;?^\\^[6n^[?u^[>4;2m^[>4;m":      "",
		"^[?1000h^[31m^c":                         "",
		"^]4;1;red\x07^]104\x07^]8;;x^\\^]8;;^\\": "",
		"^[38;2;0;0;0m":                           "^[0m",
		"^[1;8m^[22m":                             "^[0m",
		"^[?1002;1006h^[?25l":                     "^[?25h^[?1006l^[?1002l",
		"^[?02004h^=":                             "^>^[?2004l",
		"^[2;10r":                                 "^7^[r^8",
		"^(0\x0e":                                 "\x0f^(B",
		"^]10;red;blue\x07":                       "^]111^\\^]110^\\",
		"^[>1u^[?1049h^[>3u^[>5u":                 "^[<2u^[?1049l^[0m^[<1u",
		"^[>4;2m^[5 q":                            "^[0 q^[>4m",
		"^]0;unfinished":                          "\x18^\\",
	} {
		output, want := strings.ReplaceAll(output, "^", "\x1b"), strings.ReplaceAll(want, "^", "\x1b")
		for _, pieces := range [][]string{{output}, strings.Split(output, "")} {
			var shown strings.Builder
			screen := NewScreen(&shown, func(string) {})
			screen.rows.Store(24)
			for _, piece := range pieces {
				_, _ = screen.Write([]byte(piece))
			}
			before := screen.current.leave()
			screen.reset()
			screen.reset()
			if got := shown.String(); got != output+want {
				t.Errorf("after %q: got %q, want %q", output, strings.TrimPrefix(got, output), want)
			}
			if screen.Resume(); screen.current.leave() != before {
				t.Errorf("after %q: resuming wrote %q", output, strings.TrimPrefix(shown.String(), output+want))
			}
		}
	}
}

func TestScreenKeepsLittle(t *testing.T) {
	screen := NewScreen(&strings.Builder{}, func(string) {})
	_, _ = screen.Write([]byte(strings.Repeat("\x1b[>1u\x1b[31m\x1b[?25l", 1000) + "\x1b]0;" + strings.Repeat("x", 1<<20)))
	if kept := len(screen.current.enter()) + len(screen.scanner.open); kept > 2*maxSequence {
		t.Errorf("%d bytes are kept", kept)
	}
}

func TestOnlyDrawingIsSentAgain(t *testing.T) {
	output := strings.ReplaceAll("^[?1049hold^[1m^[H^[2Jé\x07\xff^[6n^[c^]52;c;eA==\x07^P+q54^\\^[?2004;7l^[?u^[21t^[2;3Hnew^[3", "^", "\x1b")
	want := strings.ReplaceAll("^[?1049l^[?1049h^[0m^[1m^[H^[2Jé\xff^[?7l^[2;3Hnew^[3", "^", "\x1b")
	for _, pieces := range [][]string{{output}, strings.Split(output, "")} {
		var shown strings.Builder
		screen := NewScreen(&shown, func(string) {})
		for _, piece := range pieces {
			_, _ = screen.Write([]byte(piece))
		}
		if intact := screen.pause(true, true, shown.Reset); !intact || shown.String() != want {
			t.Errorf("got %q, want %q", shown.String(), want)
		}
	}
}
