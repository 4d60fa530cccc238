//go:build linux || darwin

package terminal

import (
	"io"
	"sync"
	"sync/atomic"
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
	s.scanner.scan(output, func(sequence []byte) { s.current.apply(string(sequence), int(s.rows.Load())) })
	if reset := s.current.leave(); reset != s.reported {
		s.reported = reset
		s.onChange(reset)
	}
	return s.terminal.Write(output)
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
func (s *Screen) pause(use func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if reset := s.current.reset(); reset != "" {
		_, _ = io.WriteString(s.terminal, endSequence+reset)
	}
	use()
	if set := s.current.set() + string(s.scanner.open); set != "" {
		_, _ = io.WriteString(s.terminal, set)
	}
}
