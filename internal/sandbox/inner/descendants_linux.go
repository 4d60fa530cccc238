package inner

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Without a PID namespace the stage is a subreaper, so the sandbox's processes are exactly its descendants.

// parentOf returns the parent of a process or thread, and false if there is no such id.
func parentOf(id int) (int, bool) {
	const column = 1 // after the name
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/stat")
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	if len(fields) <= column {
		return 0, false
	}
	parent, err := strconv.Atoi(string(fields[column]))
	return parent, err == nil
}

// Descends reports whether a process or thread descends from the process ancestor, and whether it exists.
func Descends(id, ancestor int) (descends, exists bool) {
	// If a process on the way ends, its children get another parent, and the climb starts again.
	const attempts = 8
	for range attempts {
		parent, found := parentOf(id)
		if !found {
			return false, false
		}
		for found && parent > 1 && parent != ancestor {
			parent, found = parentOf(parent)
		}
		if found {
			return parent == ancestor, true
		}
	}
	return false, true
}

// processes returns the ids that /proc lists, highest first.
func processes() (ids []int, err error) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer proc.Close()
	names, err := proc.Readdirnames(-1)
	for _, name := range slices.Backward(names) {
		if id, err := strconv.Atoi(name); err == nil {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Descendants returns the processes that descend from ancestor.
func Descendants(ancestor int) ([]int, error) {
	ids, err := processes()
	children := map[int][]int{}
	for _, id := range ids {
		if parent, found := parentOf(id); found {
			children[parent] = append(children[parent], id)
		}
	}
	found := children[ancestor]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i])
	}
	return found, err
}

// killDescendants returns when the stage has none. Each round kills its children, whose own then become its.
func killDescendants() {
	hasChild := func(kind, id int) bool {
		err := unix.Waitid(kind, id, new(unix.Siginfo), unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil)
		return !errors.Is(err, unix.ECHILD)
	}
	for hasChild(unix.P_ALL, 0) {
		ids, _ := processes()
		for _, id := range ids {
			if !hasChild(unix.P_PID, id) {
				continue
			}
			// A signal to a group also reaches a process that is just being forked. No group spans two sessions.
			if group, err := unix.Getpgid(id); err == nil && group > 1 && group != unix.Getpgrp() {
				_ = unix.Kill(-group, unix.SIGKILL)
			}
			_ = unix.Kill(id, unix.SIGKILL)
		}
		time.Sleep(100 * time.Microsecond)
		for pid := 1; pid > 0; {
			pid, _ = unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		}
	}
}
