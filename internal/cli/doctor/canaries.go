package doctor

import (
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/policy"
)

// Names in the canaries' directory.
const (
	readableFile = "shown/file"
	deniedFile   = "shown/denied"
	lateFile     = "shown/late"
	socketFile   = "shown/socket"
	writableFile = "work/file"
	hiddenFile   = "hidden/file"
)

const (
	canaryVariable  = "CORDONC_CANARY"
	canaryText      = "canary"
	anyLoopbackPort = "127.0.0.1:0"
)

// canaries are the dummies that a probe goes for, and the policy that should keep it from them.
type canaries struct {
	dir, binary string
	// tcp and otherTCP serve HTTP.
	tcp, otherTCP, unix net.Listener
	// abstract is nil except on Linux.
	abstract net.Listener
	host     host.Host
	policy   policy.Policy
	// outside is what the probe printed with no sandbox.
	outside string
}

func newCanaries() (*canaries, error) {
	// The path of a socket has at most 103 bytes.
	const longest = 64
	place := os.TempDir()
	if len(place) > longest {
		place = "/tmp"
	}
	dir, err := os.MkdirTemp(place, "cordonc-")
	if err != nil {
		return nil, err
	}
	c := &canaries{dir: dir}
	if err = c.plant(); err == nil {
		err = c.runControl()
	}
	if err != nil {
		c.remove()
		return nil, err
	}
	c.policy = probePolicy(c.binary).
		ReadOnly(filepath.Dir(c.path(readableFile))).
		ReadWrite(filepath.Dir(c.path(writableFile))).
		WithDenySyscalls(deniedSyscall)
	return c, nil
}

func (c *canaries) path(name string) string { return filepath.Join(c.dir, name) }

func (c *canaries) plant() (err error) {
	for _, name := range []string{readableFile, deniedFile, writableFile, hiddenFile} {
		if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(c.path(name), []byte(canaryText), 0o600); err != nil {
			return err
		}
	}
	if c.tcp, err = serveCanary(); err != nil {
		return err
	}
	if c.otherTCP, err = serveCanary(); err != nil {
		return err
	}
	if c.unix, err = net.Listen("unix", c.path(socketFile)); err != nil {
		return err
	}
	if runtime.GOOS == "linux" {
		if c.abstract, err = net.Listen("unix", "@"+filepath.Base(c.dir)); err != nil {
			return err
		}
	}
	if c.host, err = host.Local(); err != nil {
		return err
	}
	c.host.Home = c.dir
	c.host.Env = maps.Clone(c.host.Env)
	c.host.Env[canaryVariable] = "1"
	c.binary, err = os.Executable()
	return err
}

// serveCanary starts an HTTP server on the loopback, which ends with its listener.
func serveCanary() (net.Listener, error) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err == nil {
		handler := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, canaryText) }
		go func() { _ = http.Serve(listener, http.HandlerFunc(handler)) }()
	}
	return listener, err
}

// probe returns the command that tries every canary.
func (c *canaries) probe() []string {
	return []string{c.binary, tryCanaries, c.dir, c.tcp.Addr().String()}
}

func (c *canaries) runControl() error {
	control := exec.Command(c.binary, c.probe()[1:]...)
	control.Env = []string{reexec.DoctorProbe.Env(), canaryVariable + "=1"}
	output, err := control.Output()
	c.outside = string(output)
	return err
}

func (c *canaries) remove() {
	for _, listener := range []net.Listener{c.tcp, c.otherTCP, c.unix, c.abstract} {
		if listener != nil {
			_ = listener.Close()
		}
	}
	_ = os.RemoveAll(c.dir)
}
