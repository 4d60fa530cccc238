//go:build linux || darwin

package cgroup

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// managerTimeout is how long systemd gets to answer.
const managerTimeout = 10 * time.Second

// Scope is a subtree that the user's systemd manager has delegated for one run.
// An idle process keeps it, and ends with the caller, however that ends. systemd
// then removes the scope with all the groups in it.
type Scope struct {
	systemdRun string
	dir        string
	// callers is the caller's own group.
	callers string
	keeper  *exec.Cmd
}

// HasManager reports whether the environment points to a systemd user manager.
func HasManager() bool { return os.Getenv("XDG_RUNTIME_DIR") != "" }

// NewScope asks the manager for a scope. It takes the paths of systemd-run and cat.
func NewScope(systemdRun, cat, name string) (*Scope, error) {
	s := &Scope{systemdRun: systemdRun}
	if own, found := unifiedGroup(readText("/proc/self", "cgroup")); found {
		s.callers = filepath.Join(mountPoint, own)
	}
	s.keeper = exec.Command(cat, "/proc/self/cgroup", "-")
	s.Wrap(s.keeper, "--unit="+name, "--property=Delegate=yes")
	if err := s.start(name + ".scope"); err != nil {
		s.Close()
		return nil, fmt.Errorf("systemd gave no scope: %w", err)
	}
	return s, nil
}

// start believes only what the kernel says of the keeper's group, not systemd-run's status.
func (s *Scope) start(unit string) error {
	var complaint bytes.Buffer
	s.keeper.Stderr, s.keeper.WaitDelay = &complaint, time.Second
	s.keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The keeper reads this until the caller is gone.
	if _, err := s.keeper.StdinPipe(); err != nil {
		return err
	}
	output, err := s.keeper.StdoutPipe()
	if err != nil {
		return err
	}
	if err := s.keeper.Start(); err != nil {
		return err
	}
	defer time.AfterFunc(managerTimeout, func() { _ = output.Close() }).Stop()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		group, found := unifiedGroup(lines.Text())
		if !found {
			continue
		}
		if filepath.Base(group) != unit {
			return fmt.Errorf("its process stayed in %s", group)
		}
		// A group that has processes cannot hand a controller down.
		s.dir = filepath.Join(mountPoint, group)
		aside := Group{Dir: filepath.Join(s.dir, "keeper")}
		if err := os.Mkdir(aside.Dir, 0o755); err != nil {
			return err
		}
		return aside.set("cgroup.procs", uint64(s.keeper.Process.Pid))
	}
	s.Close()
	return errors.New(cmp.Or(strings.TrimSpace(complaint.String()), "no answer"))
}

// Locate returns the place in the scope for the command's group.
func (s *Scope) Locate(c Controller) (Group, error) {
	if !slices.Contains(strings.Fields(readText(s.dir, "cgroup.controllers")), string(c)) {
		return Group{}, fmt.Errorf("systemd does not delegate the %s controller to this user", c)
	}
	for _, other := range allControllers {
		if _, limited := limitOf(s.callers, other); limited {
			_ = s.enable(other) // The group can inherit only the limits whose controllers systemd delegates.
		}
	}
	return Group{Dir: filepath.Join(s.dir, "command"), Scoped: true, controller: c, unified: true, sibling: s.callers}, s.enable(c)
}

// enable gives the groups in the scope a controller.
func (s *Scope) enable(c Controller) error {
	return os.WriteFile(filepath.Join(s.dir, "cgroup.subtree_control"), []byte("+"+c), 0o644)
}

// Adopt returns the place in the scope for a group of version 2 that was located elsewhere. Any other stays as it is.
func (s *Scope) Adopt(g Group) (Group, error) {
	if g.Scoped || !g.unified {
		return g, nil
	}
	return s.Locate(g.controller)
}

// Wrap has cmd start in a new scope of the same manager. Only from there does
// the kernel let its descendants move into a group of this one.
func (s *Scope) Wrap(cmd *exec.Cmd, options ...string) {
	// Recent versions would expand variables in the arguments, and older ones refuse the option.
	if slices.ContainsFunc(cmd.Args, func(arg string) bool { return strings.Contains(arg, "$") }) {
		if help, _ := exec.Command(s.systemdRun, "--help").Output(); bytes.Contains(help, []byte("--expand-environment")) {
			options = append(options, "--expand-environment=no")
		}
	}
	cmd.Args = slices.Concat([]string{s.systemdRun, "--user", "--scope", "--quiet", "--collect", "--description=cordonc"},
		options, []string{"--", cmd.Path}, cmd.Args[1:])
	cmd.Path = s.systemdRun
	for _, name := range []string{"XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"} {
		if value := os.Getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
}

// Close gives the scope back.
func (s *Scope) Close() {
	if s.keeper.Process != nil && s.keeper.ProcessState == nil {
		_ = s.keeper.Process.Kill()
		_ = s.keeper.Wait()
	}
}

// unifiedGroup finds the version 2 group in the text of /proc/self/cgroup, where it comes last.
func unifiedGroup(membership string) (group string, found bool) {
	_, group, found = strings.Cut("\n"+membership, "\n0::")
	return group, found
}
