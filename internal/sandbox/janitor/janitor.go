//go:build linux || darwin

// Package janitor undoes what a run did to the host, even if the runner is killed.
//
// The janitor is the program's own binary, taken over by this package's init,
// in a session of its own. It is told of each thing before that thing is made,
// and cleans up when its input closes. It is started only by the first order,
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
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/cordonc/cordonc/internal/sandbox/terminal"
)

const (
	janitorVariable = "CORDONC_JANITOR"
	terminalFD      = 3
	// patience is how long the sandbox's processes get to disappear.
	patience = 10 * time.Second
)

func init() {
	if os.Getenv(janitorVariable) != "" {
		os.Exit(serve())
	}
}

// Order is one thing to undo. One of its fields is set.
type Order struct {
	// Tree is a directory to remove with all that it holds.
	Tree string
	// Cgroup is a control group to remove once it is empty.
	Cgroup string
	// Modes are those of the terminal, to put back if the runner left it raw.
	Modes *terminal.Modes
	// Screen is what to write to the terminal to reset it. It replaces the last such order.
	Screen *string
	// Question has the terminal's modes from before an open question, and zero ones after it. It too replaces the last.
	Question *terminal.Modes
}

// Janitor takes orders. The zero value is ready to use.
type Janitor struct {
	// Terminal is the caller's terminal, if there is one. Set it before the first order.
	Terminal *os.File

	process    *exec.Cmd
	orders     io.WriteCloser
	complaints bytes.Buffer
}

// Add records an order. Orders are carried out last first.
func (j *Janitor) Add(order Order) error {
	if j.process == nil {
		if err := j.start(); err != nil {
			return fmt.Errorf("cannot start the process that cleans up after the run: %w", err)
		}
	}
	return json.NewEncoder(j.orders).Encode(order)
}

func (j *Janitor) start() (err error) {
	// This name holds even if the file has been replaced or removed.
	binary := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		if binary, err = os.Executable(); err != nil {
			return err
		}
	}
	process := exec.Command(binary)
	process.Args[0] = "cordonc-janitor"
	process.Env = append(os.Environ(), janitorVariable+"=1")
	process.Stderr = &j.complaints
	process.ExtraFiles = []*os.File{j.Terminal}
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if j.orders, err = process.StdinPipe(); err != nil {
		return err
	}
	if err = process.Start(); err == nil {
		j.process = process
	}
	return err
}

// Finish has the orders carried out, and waits for that.
func (j *Janitor) Finish() error {
	if j.process == nil {
		return nil
	}
	_ = j.orders.Close()
	if err := j.process.Wait(); err != nil {
		return fmt.Errorf("cannot clean up after the run: %s (%w)", bytes.TrimSpace(j.complaints.Bytes()), err)
	}
	return nil
}

func serve() (status int) {
	var orders []Order
	for input := json.NewDecoder(os.Stdin); ; {
		var order Order
		if input.Decode(&order) != nil {
			break
		}
		orders = append(slices.DeleteFunc(orders, order.replaces), order)
	}
	var failures error
	for _, order := range slices.Backward(orders) {
		failures = errors.Join(failures, order.carryOut())
	}
	if failures != nil {
		fmt.Fprintln(os.Stderr, failures)
		return 1
	}
	return 0
}

func (o Order) replaces(old Order) bool {
	return o.Screen != nil && old.Screen != nil || o.Question != nil && old.Question != nil
}

func (o Order) carryOut() error {
	switch {
	case o.Tree != "":
		return persist(func() error { return removeTree(o.Tree) })
	case o.Cgroup != "":
		return persist(func() error { return os.Remove(o.Cgroup) })
	case o.Modes != nil:
		o.Modes.RestoreIfRaw(terminalFD)
	case o.Screen != nil && *o.Screen != "":
		_, _ = syscall.Write(terminalFD, []byte(*o.Screen))
	case o.Question != nil && *o.Question != terminal.Modes{}:
		o.Question.EndQuestion(terminalFD)
	}
	return nil
}

// persist repeats a removal while processes that are being killed are in its way.
func persist(remove func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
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

// removeTree also removes read-only directories, such as those of Go's module cache.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	root, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), filepath.Base(dir), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
