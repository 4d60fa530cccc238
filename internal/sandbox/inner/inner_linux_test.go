package inner

import (
	"bytes"
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"
)

func TestSpecCrossesTheSocketUnchanged(t *testing.T) {
	sent := &Spec{
		Settings: Settings{PID1: true, Restrict: true, Foreground: true, Cgroups: 2, WallTime: time.Hour, FileSize: 1 << 40},
		Args:     []string{"sh", "", "not UTF-8: \xff\n"},
		Env:      []string{"A=b"},
		Dir:      "/a b",
		Filter:   []byte{0, 1, 0, 2},

		NotifyFilter: []byte{3},
		Unguarded:    []string{"/usr"},
	}
	var socket bytes.Buffer
	if err := sent.Send(&socket); err != nil {
		t.Fatal(err)
	}
	whole := socket.Bytes()
	received, err := receiveSpec(&socket)
	if diff := cmp.Diff(sent, received); err != nil || diff != "" {
		t.Errorf("error %v, difference:\n%s", err, diff)
	}
	// A runner that dies halfway must not start a command with half its rules.
	for length := range whole {
		if _, err := receiveSpec(bytes.NewReader(whole[:length])); err == nil {
			t.Fatalf("the first %d bytes passed for a spec", length)
		}
	}
}

// Kernels before 5.11, and macOS, have no close_range.
func TestListedDescriptorsCloseOnExec(t *testing.T) {
	leaked, err := unix.Open(os.DevNull, unix.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(leaked)
	if err := closeListedOnExec("/proc/self/fd"); err != nil {
		t.Fatal(err)
	}
	for fd, want := range map[int]int{leaked: unix.FD_CLOEXEC, 1: 0} {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags != want {
			t.Errorf("descriptor %d has flags %d (%v), want %d", fd, flags, err, want)
		}
	}
}
