package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/run"
)

var (
	runsAtOnce = flag.Int("at-once", 6, "how many sandboxes TestNothingIsLeft has at the same time")
	runsInARow = flag.Int("in-a-row", 9, "how many sandboxes TestNothingIsLeft has one after another")
)

// TestNothingIsLeft ends a third of its runs well, and kills the rest: half as they start, half once they have.
func TestNothingIsLeft(t *testing.T) {
	testenv.Tool(t, "bwrap")
	limits := `wall_time = "1h"`
	if os.Geteuid() == 0 {
		limits += "\nmemory = \"256MiB\"\nprocesses = 200"
	}
	for name, text := range map[string]string{
		"plain": `read_write = ["work"]`,
		"full":  "read_write = [\"work\"]\ndeny = [\"work/.env\"]\nallow_hosts = [\"example.org:443\"]\nlimits {\n" + limits + "\n}",
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, testenv.Caller())
			b.write("work/", "")
			b.write("tmp/", "")
			b.write("policy.hcl", text)
			// Whatever is orphaned becomes a child of this process.
			b.must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
			defer func() { b.must(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)) }()
			groupsBefore := controlGroups()

			began := time.Now()
			b.must(b.runAndEnd(0, 0, func() {}))
			startUp := time.Since(began)
			var up, ended sync.WaitGroup
			up.Add(*runsAtOnce)
			failures := make([]error, *runsAtOnce)
			for i := range failures {
				ended.Go(func() { failures[i] = b.runAndEnd(i, startUp, func() { up.Done(); up.Wait() }) })
			}
			ended.Wait()
			b.must(errors.Join(failures...))
			for i := range *runsInARow {
				b.must(b.runAndEnd(i, startUp, func() {}))
				hasChildren()
			}

			b.eventually("a process is left", func() bool { return !hasChildren() })
			for _, group := range controlGroups() {
				// One that is in use belongs to another test.
				b.eventually(group+" is left", func() bool {
					members, err := os.ReadFile(group + "/cgroup.procs")
					return err != nil || len(members) > 0 || slices.Contains(groupsBefore, group)
				})
			}
			if mounts, _ := os.ReadFile("/proc/self/mountinfo"); bytes.Contains(mounts, []byte(b.dir)) {
				t.Errorf("a mount is left:\n%s", mounts)
			}
			if left := b.output(b.command("find", "tmp", "work", "-mindepth", "1")); left != "" {
				t.Errorf("files are left:\n%s", left)
			}
			b.keepsNoDescriptors(2 + *runsInARow/20)
		})
	}
}

// runAndEnd starts a sandbox with a background process in it, calls hold, and ends it in the way that the number chooses.
func (b bench) runAndEnd(number int, startUp time.Duration, hold func()) error {
	const exits, killedEarly, killedLate = 0, 1, 2
	hold = sync.OnceFunc(hold)
	defer hold()
	cmd := b.command(b.path("cordonc"), "run", "policy.hcl", "--", "sh", "-c", "sleep 3600 & echo up; cat")
	cmd.Env = append(cmd.Env, "TMPDIR="+b.path("tmp"), "XDG_RUNTIME_DIR="+b.path("tmp"))
	var stderr strings.Builder
	cmd.Stderr, cmd.WaitDelay = &stderr, 30*time.Second
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	if number%3 == killedEarly {
		time.Sleep(time.Duration(rand.New(rand.NewPCG(1, uint64(number))).Int64N(int64(startUp))))
	} else if line, _ := bufio.NewReader(stdout).ReadString('\n'); line != "up\n" {
		return fmt.Errorf("run %d did not start: %w\n%s", number, cmd.Wait(), &stderr)
	} else {
		hold()
	}
	if number%3 != exits {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil
	}
	if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
		return fmt.Errorf("run %d: %w\n%s", number, err, &stderr)
	}
	return nil
}

// keepsNoDescriptors runs through the library, as a program that lives on would.
func (b bench) keepsNoDescriptors(runs int) {
	resolved, _, err := cordonc.Prepare(b.Context(), cordonc.Source{Files: []string{b.path("policy.hcl")}}, []string{"true"})
	b.must(err)
	open := func() int {
		entries, err := os.ReadDir("/proc/self/fd")
		b.must(err)
		return len(entries)
	}
	b.must(run.Command(resolved, "true").Run())
	before := open()
	for range runs {
		b.must(run.Command(resolved, "true").Run())
	}
	b.eventually("a descriptor is left", func() bool { return open() <= before })
	b.eventually("the library left a process", func() bool { return !hasChildren() })
}

func (b bench) eventually(complaint string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatal(complaint)
		}
	}
}

// hasChildren collects those that have ended, and reports whether any has not.
func hasChildren() bool {
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); pid <= 0 {
			return !errors.Is(err, unix.ECHILD)
		}
	}
}

func controlGroups() (groups []string) {
	_ = filepath.WalkDir("/sys/fs/cgroup", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), "cordonc-") {
			groups = append(groups, name)
		}
		return nil
	})
	return groups
}
