// Package testenv helps tests that need real tools and a real kernel.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Unavailable ends a test that cannot run here: it skips on a user's machine
// and fails in CI, where everything is installed.
func Unavailable(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// Tool returns the path of a Linux program that the test needs.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(t, "%s is not installed", name)
	}
	return path
}

// Prefix returns the directory in which make test installed one of the Makefile's TEST_TOOLS. Its programs are in bin.
func Prefix(t testing.TB, name string) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	prefix := filepath.Join("/opt/cordonc-test-tools", name)
	if _, err := os.Stat(filepath.Join(prefix, ".installed")); err != nil {
		Unavailable(t, "%s is not installed; make packages does that", name)
	}
	return prefix
}

// Dir returns a temporary directory whose path has no links and that every user can write.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "cordonc-test-")
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		err = os.Chmod(dir, 0o777)
	}
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	return resolved
}

// LoginSession returns the variables that lead to the caller's systemd user manager, or nil if there is none.
func LoginSession() []string {
	dir := os.Getenv("XDG_RUNTIME_DIR")
	if _, err := os.Stat(dir + "/systemd/private"); dir == "" || err != nil {
		return nil
	}
	return []string{"XDG_RUNTIME_DIR=" + dir}
}

// Nobody is the user and group id under which root runs a test a second time.
const Nobody = 65534

// User is an identity under which a test runs commands.
type User struct {
	UID, GID int
}

// EachUser runs test as the caller and, if that is root, as an unprivileged user too.
func EachUser(t *testing.T, test func(t *testing.T, user User)) {
	t.Helper()
	caller := Caller()
	if caller.UID == 0 {
		t.Run("root", func(t *testing.T) { test(t, caller) })
		caller = User{UID: Nobody, GID: Nobody}
	}
	t.Run("unprivileged", func(t *testing.T) { test(t, caller) })
}

// Caller returns the user who runs the tests.
func Caller() User { return User{UID: os.Geteuid(), GID: os.Getegid()} }
