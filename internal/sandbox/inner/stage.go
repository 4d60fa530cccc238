//go:build linux || darwin

package inner

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/internal/base/removeall"

	"golang.org/x/sys/unix"
)

func init() { reexec.InnerStage.Main(runStage) }

var control *os.File

func runStage() (status int) {
	control = os.NewFile(ControlFD, "control socket")
	requests := bufio.NewReader(control)
	spec, err := receiveSpec(requests)
	if err != nil {
		return 1
	}
	if spec.ServeSockets {
		if !serveSockets() {
			return 1
		}
		go serveSockets()
	}
	if spec.OnHost {
		defer leaveHost(spec)
		if failed := settleOnHost(spec); failed != nil {
			report(*failed)
			return 0
		}
	}
	var meter *memoryMeter
	if spec.Memory > 0 {
		if meter, err = newMemoryMeter(spec); err != nil {
			report(*setupFailed("enforce the memory limit", err))
			return 0
		}
	}
	pid, failed := start(spec)
	if failed != nil {
		report(*failed)
		return 0
	}
	// With these open, a reader would not see the command close its end.
	for _, fd := range []int{StdinFD, StdoutFD, StderrFD} {
		_ = unix.Close(fd)
	}
	for i := range int(spec.Activated) {
		_ = unix.Close(spec.FirstActivatedFD() + i)
	}
	report(Message{Kind: Started})

	c := command{pid: pid, foreground: pid, spec: spec}
	if spec.WallTime > 0 {
		time.AfterFunc(spec.WallTime, func() {
			report(Message{Kind: OutOfWallTime})
			c.endRun()
		})
	}
	if meter != nil {
		go c.enforceMemory(meter)
	}
	go c.serve(requests)
	go func() {
		c.watch()
		c.endRun()
	}()
	// This is the thread that settleOnHost has restricted.
	if len(spec.NotifyFilter) > 0 {
		serveSupervisor()
	}
	select {}
}

// leaveHost ends all that the command has started, and removes its temporary files.
func leaveHost(spec *Spec) {
	killDescendants()
	if spec.Scratch != "" {
		_ = removeall.Tree(spec.Scratch) // The runner tries again, and reports it.
	}
}

// report drops its error: if the runner is gone, serve ends the run.
func report(m Message) { _ = m.Send(control) }

// command is the running command. Its pid is also its process group.
type command struct {
	pid int
	// foreground is the group that gets the terminal back. A shell may have passed it on.
	foreground int
	spec       *Spec
	// ending is taken for good by whichever goroutine ends the run.
	ending sync.Mutex
}

// watch reaps every orphan of the sandbox until the command itself ends.
func (c *command) watch() {
	for {
		var status unix.WaitStatus
		var usage unix.Rusage
		pid, err := unix.Wait4(-1, &status, unix.WUNTRACED, &usage)
		switch {
		case err != nil && !errors.Is(err, unix.EINTR):
			return
		case pid != c.pid:
		case status.Stopped():
			report(Message{Kind: Stopped, Number: int(status.StopSignal())})
		default:
			used := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
			if limit := c.spec.CPUSeconds; limit > 0 && uint64(used.Seconds()) >= limit {
				report(Message{Kind: OutOfCPUTime})
			}
			report(Message{Kind: Ended, Number: int(status)})
			return
		}
	}
}

// serve does what the runner asks. Errors mean that the command has just ended.
func (c *command) serve(requests io.Reader) {
	// The stage moves the terminal's foreground while it is not in it.
	signal.Ignore(unix.SIGTTOU)
	for {
		m, err := Receive(requests)
		if err != nil {
			c.endRun()
		}
		switch m.Kind {
		case SignalCommand:
			_ = unix.Kill(c.pid, unix.Signal(m.Number))
		case SignalGroup:
			_ = unix.Kill(-c.pid, unix.Signal(m.Number))
		case ResumeForeground, ResumeBackground:
			if c.spec.Terminal {
				c.moveTerminal(m.Kind == ResumeForeground)
			}
			_ = unix.Kill(-c.pid, unix.SIGCONT)
		}
	}
}

func (c *command) moveTerminal(toCommand bool) {
	next := unix.Getpgrp()
	if owner, err := unix.IoctlGetInt(TerminalFD, unix.TIOCGPGRP); err == nil && owner != next {
		c.foreground = owner
	}
	if toCommand {
		next = c.foreground
	}
	_ = unix.IoctlSetPointerInt(TerminalFD, unix.TIOCSPGRP, next)
}

// endRun does not return. On macOS, the group is all that can be reached.
func (c *command) endRun() {
	c.ending.Lock()
	if c.spec.OnHost {
		leaveHost(c.spec)
	} else if !c.spec.PID1 {
		_ = unix.Kill(-c.pid, unix.SIGKILL)
	}
	os.Exit(0)
}
