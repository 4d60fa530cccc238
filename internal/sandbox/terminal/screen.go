//go:build linux || darwin

package terminal

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"
)

const (
	alternateScreen = "?1049"
	lastLine        = csi + "9999H"
)

// Screen passes output to the caller's terminal, and keeps track of the settings
// that it changes there, to take back those that the command does not.
type Screen struct {
	terminal io.Writer
	onChange func(reset string)
	rows     atomic.Int32

	mutex   sync.Mutex
	scanner escapeScanner
	current settings
	drawing drawing
	// linesInReach is above zero while the command may be redrawing lines of the main screen, as a progress bar does.
	// Moving the cursor up sets it to the screen's height, and each new line takes one off.
	linesInReach int
	// reported is what onChange was last told. suspended has the settings of a suspended command.
	reported, suspended string
}

// NewScreen returns a screen that tells onChange what would reset the terminal, whenever that changes.
func NewScreen(terminal io.Writer, onChange func(reset string)) *Screen {
	return &Screen{terminal: terminal, onChange: onChange}
}

func (s *Screen) Write(output []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.write(output)
}

func (s *Screen) write(output []byte) (int, error) {
	s.scanner.scan(output, s.followText, s.followSequence)
	if reset := s.current.leave(); reset != s.reported {
		s.reported = reset
		s.onChange(reset)
	}
	return s.terminal.Write(output)
}

func (s *Screen) followText(text []byte) {
	if s.current.alternate != "" {
		s.drawing.addText(text)
	} else if s.linesInReach > 0 {
		s.linesInReach -= bytes.Count(text, []byte("\n"))
	}
}

func (s *Screen) followSequence(found []byte) {
	sequence, rows, wasAlternate := string(found), int(s.rows.Load()), s.current.alternate != ""
	s.current.apply(sequence, rows)
	switch {
	case s.current.alternate == "":
		if returnsUpward(sequence) {
			s.linesInReach = rows
		}
	case wasAlternate:
		s.drawing.addSequence(sequence, &s.current)
	default:
		s.drawing.restart(&s.current, "")
	}
}

// reset takes back every setting. It writes nothing if there is none.
func (s *Screen) reset() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	reset := s.current.leave()
	if len(s.scanner.open) > 0 {
		reset = endSequence + reset
	}
	if reset != "" {
		s.suspended = s.current.enter()
		_, _ = s.write([]byte(reset))
	}
}

// Resume makes the settings again that were taken back, and reports whether there were any.
func (s *Screen) Resume() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	set := s.suspended
	if s.suspended = ""; set != "" {
		_, _ = s.write([]byte(set))
	}
	return set != ""
}

// pause calls use while no output is shown, and keys and the mouse send what they usually do.
// What use prints stays only after plain lines of output. Any other display is put back, and
// the result is false if that needs the command to draw it again.
func (s *Screen) pause(inForeground, readsKeys bool, use func()) (intact bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	before, after := s.current.reset(), s.current.set()
	intact = true
	switch mode := s.current.alternate; {
	case !inForeground:
		// The screen is another program's for now.
	case mode != "":
		before += lastLine
		// Entering again empties the screen, and starts the cursor where it did the first time.
		again := csi + mode + "l" + csi + mode + "h"
		if mode != alternateScreen {
			again += csi + "H" + csi + "2J"
		}
		if intact = !s.drawing.incomplete; intact {
			after = again + s.current.only(false).set() + string(s.drawing.output)
		} else {
			after = again + plainText + after
		}
	case readsKeys || s.linesInReach > 0:
		const back = csi + alternateScreen + "l"
		before, after = before+csi+alternateScreen+"h", back+after
		s.onChange(back + s.reported)
		defer s.onChange(s.reported)
	}
	if before != "" {
		_, _ = io.WriteString(s.terminal, endSequence+before)
	}
	use()
	if after += string(s.scanner.open); after != "" {
		_, _ = io.WriteString(s.terminal, after)
	}
	return intact
}
