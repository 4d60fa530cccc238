//go:build linux || darwin

// Package janitor undoes what a run did to the host, even if the runner is killed.
//
// The janitor is the program's own binary, taken over by this package's init,
// in a session of its own. It is told of each thing before that thing is made,
// and cleans up when its input closes. It is started only by the first task,
// so a run that changes nothing on the host pays nothing. Killing the janitor
// as well as the runner does leave things behind.
package janitor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/internal/base/removeall"

	"github.com/cordonc/cordonc/internal/sandbox/terminal"
)

const (
	terminalFD = 3
	// exitTimeout is how long the sandbox's processes get to disappear.
	exitTimeout = 10 * time.Second
)

func init() { reexec.Janitor.Main(serve) }

// Task is one thing to undo. One of its fields is set.
type Task struct {
	// Tree is a directory to remove with all that it holds.
	Tree string
	// Launcher is a process that has to end before any tree is removed. crun would make its directory again.
	Launcher int
	// Cgroup is a control group to remove once it is empty.
	Cgroup string
	// Modes are those of the terminal, to put back if the runner left it raw.
	Modes *terminal.Modes
	// Screen is what to write to the terminal to reset it. It replaces the last such task.
	Screen *string
	// Question has the terminal's modes from before an open question, and zero ones after it. It too replaces the last.
	Question *terminal.Modes
}

// Janitor takes tasks. The zero value is ready to use.
type Janitor struct {
	// Terminal is the caller's terminal, if there is one. Set it before the first task.
	Terminal *os.File

	process *exec.Cmd
	tasks   io.WriteCloser
	stderr  bytes.Buffer
	hasTree bool
}

// Add records a task. Tasks are carried out last first.
func (j *Janitor) Add(task Task) error {
	if j.process == nil {
		if err := j.start(); err != nil {
			return fmt.Errorf("cannot start the process that cleans up after the run: %w", err)
		}
	}
	j.hasTree = j.hasTree || task.Tree != ""
	return json.NewEncoder(j.tasks).Encode(task)
}

// AwaitLauncher has the removal of the trees added so far wait for a process to end.
func (j *Janitor) AwaitLauncher(pid int) {
	if j.hasTree {
		_ = j.Add(Task{Launcher: pid})
	}
}

// Is reports whether a process is the janitor's.
func (j *Janitor) Is(pid int) bool { return j.process != nil && j.process.Process.Pid == pid }

func (j *Janitor) start() (err error) {
	// This name works even if the file has been replaced or removed.
	binary := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		if binary, err = os.Executable(); err != nil {
			return err
		}
	}
	process := exec.Command(binary)
	process.Args[0] = "cordonc-janitor"
	process.Env = append(os.Environ(), reexec.Janitor.Env())
	process.Stderr = &j.stderr
	process.ExtraFiles = []*os.File{j.Terminal}
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if j.tasks, err = process.StdinPipe(); err != nil {
		return err
	}
	if err = process.Start(); err == nil {
		j.process = process
	}
	return err
}

// Finish has the tasks carried out, and waits for that.
func (j *Janitor) Finish() error {
	if j.process == nil {
		return nil
	}
	_ = j.tasks.Close()
	if err := j.process.Wait(); err != nil {
		return fmt.Errorf("cannot clean up after the run: %s (%w)", bytes.TrimSpace(j.stderr.Bytes()), err)
	}
	return nil
}

func serve() (status int) {
	var tasks []Task
	for input := json.NewDecoder(os.Stdin); ; {
		var task Task
		if input.Decode(&task) != nil {
			break
		}
		tasks = append(slices.DeleteFunc(tasks, task.replaces), task)
	}
	var failures error
	launcher := 0
	for _, task := range slices.Backward(tasks) {
		if launcher = max(launcher, task.Launcher); task.Tree != "" {
			awaitExit(launcher)
			launcher = 0
		}
		failures = errors.Join(failures, task.undo())
	}
	if failures != nil {
		fmt.Fprintln(os.Stderr, failures)
		return 1
	}
	return 0
}

func (t Task) replaces(old Task) bool {
	return t.Screen != nil && old.Screen != nil || t.Question != nil && old.Question != nil
}

func (t Task) undo() error {
	switch {
	case t.Tree != "":
		return retryWhileBusy(func() error { return removeall.Tree(t.Tree) })
	case t.Cgroup != "":
		return retryWhileBusy(func() error { return os.Remove(t.Cgroup) })
	case t.Modes != nil:
		t.Modes.RestoreIfRaw(terminalFD)
	case t.Screen != nil && *t.Screen != "":
		_, _ = syscall.Write(terminalFD, []byte(*t.Screen))
	case t.Question != nil && *t.Question != terminal.Modes{}:
		t.Question.EndQuestion(terminalFD)
	}
	return nil
}

func awaitExit(pid int) {
	for deadline := time.Now().Add(exitTimeout); pid != 0 && syscall.Kill(pid, 0) == nil && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
}

// retryWhileBusy repeats a removal while processes that are being killed are in its way.
func retryWhileBusy(remove func() error) error {
	for deadline := time.Now().Add(exitTimeout); ; time.Sleep(5 * time.Millisecond) {
		err := remove()
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		inUse := errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.ENOTEMPTY)
		if !inUse || time.Now().After(deadline) {
			return err
		}
	}
}
