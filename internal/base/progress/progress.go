// Package progress shows, on one line of a terminal, work that has taken over a second.
//
// It is silent until [ShowOn] is called, so the library prints nothing. Of work
// that overlaps, only the first is shown. The line is erased when that work is done.
package progress

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	patience  = time.Second
	interval  = 100 * time.Millisecond
	eraseLine = "\r\x1b[K"
)

var display struct {
	sync.Mutex
	terminal io.Writer
	task     *Task
	// line is what the terminal shows now.
	line string
}

// ShowOn sets the terminal, or with nil ends all display. Any line is gone when it returns.
func ShowOn(terminal io.Writer) {
	display.Lock()
	defer display.Unlock()
	draw("")
	display.terminal, display.task = terminal, nil
}

// Aside erases the line, and keeps it away while something else is printed.
func Aside(printing func()) {
	display.Lock()
	defer display.Unlock()
	draw("")
	printing()
}

// Task is work in hand.
type Task struct {
	label string
	total int
	steps atomic.Int64
	timer *time.Timer
}

// Start begins work of so many steps, or of an unknown number if total is 0.
func Start(label string, total int) *Task { return start(label, total, patience) }

// Announce begins work that is shown at once and never drawn again, as it may prompt on the terminal.
func Announce(label string) *Task {
	t := start(label, 1, time.Hour)
	t.refresh()
	return t
}

func start(label string, total int, delay time.Duration) *Task {
	t := &Task{label: label, total: total}
	display.Lock()
	defer display.Unlock()
	if display.terminal != nil && display.task == nil {
		display.task, t.timer = t, time.AfterFunc(delay, t.refresh)
	}
	return t
}

// Step counts one step. It is safe for concurrent use.
func (t *Task) Step() { t.steps.Add(1) }

// Done ends the work.
func (t *Task) Done() {
	display.Lock()
	defer display.Unlock()
	if display.task == t {
		t.timer.Stop()
		display.task = nil
		draw("")
	}
}

func (t *Task) refresh() {
	display.Lock()
	defer display.Unlock()
	if display.task != t {
		return
	}
	switch t.timer.Reset(interval); t.total {
	case 0:
		draw(fmt.Sprintf("%s: %d ", t.label, t.steps.Load()))
	case 1:
		draw(t.label + "... ")
	default:
		draw(fmt.Sprintf("%s: %d of %d ", t.label, t.steps.Load(), t.total))
	}
}

func draw(line string) {
	if line != display.line {
		display.line = line
		_, _ = io.WriteString(display.terminal, eraseLine+line)
	}
}
