package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const unitDir = "/run/systemd/system/"

// RequireGuestManager skips a test that installs units, unless it is root in a guest of make test-vm, which is thrown away.
func RequireGuestManager(t testing.TB) {
	t.Helper()
	_, noGuest := os.Stat("/opt/job/steps.sh")
	_, noManager := os.Stat(unitDir)
	if noGuest != nil || noManager != nil || os.Geteuid() != 0 {
		t.Skip("make test-vm runs this")
	}
}

// Service is a unit of the system's manager, which lasts as long as a test.
type Service struct {
	// Name has no suffix.
	Name string
	dir  string
	t    testing.TB
}

// NewService installs a service with some settings and a drop-in. Its standard streams are files.
func NewService(t testing.TB, settings string, dropIn, input []byte) Service {
	t.Helper()
	dir := Dir(t)
	s := Service{Name: filepath.Base(dir), dir: dir, t: t}
	s.Install(".service", fmt.Sprintf("[Service]\nExecStart=/bin/false\nStandardInput=file:%s/in\nStandardOutput=append:%[1]s/out\nStandardError=append:%[1]s/err\n%s", dir, settings))
	s.Install(".service.d/cordonc.conf", string(dropIn))
	if err := os.WriteFile(dir+"/in", input, 0o644); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Command("systemctl", "stop", s.Name+".*").Run() })
	return s
}

// Install writes the unit file whose name is the service's with a suffix.
func (s Service) Install(suffix, text string) {
	s.t.Helper()
	name := unitDir + s.Name + suffix
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = os.Remove(name) })
}

// Start starts the service, and returns its output, which is whole for Type=oneshot.
func (s Service) Start() (string, error) {
	if messages, err := exec.Command("systemctl", "start", s.Name).CombinedOutput(); err != nil {
		return s.Output(), fmt.Errorf("%w: %s%s", err, messages, s.Log())
	}
	return s.Output(), nil
}

// Output returns what the service has written so far.
func (s Service) Output() string {
	output, _ := os.ReadFile(s.dir + "/out")
	return string(output)
}

// Log returns the service's errors, and what the manager has said of it.
func (s Service) Log() string {
	errors, _ := os.ReadFile(s.dir + "/err")
	journal, _ := exec.Command("journalctl", "--output=cat", "--lines=8", "--unit", s.Name).CombinedOutput()
	return string(errors) + string(journal)
}

// Property returns a property of the service, such as ActiveState.
func (s Service) Property(name string) string {
	value, _ := exec.Command("systemctl", "show", "--value", "--property", name, s.Name).Output()
	return strings.TrimSpace(string(value))
}
