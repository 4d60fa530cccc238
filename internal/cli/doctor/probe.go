package doctor

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/cordonc/cordonc/internal/base/reexec"
)

// The probe is this program, started again as [reexec.DoctorProbe] with a task as its argument.
const (
	tryCanaries = "try-canaries"
	fillMemory  = "fill-memory"
	connectTo   = "connect-to"
	doNothing   = "do-nothing"
	// These take two targets: one that the policy allows, and one that it may not.
	makeFile  = "make-file"
	readLater = "read-later"
	fetchFrom = "fetch-from"
)

const (
	// ballast is how much memory the probe fills.
	ballast = 64 << 20
	// statusRefused is the probe's status if it cannot reach its last target, and statusTooStrict if it cannot reach the allowed one.
	statusRefused   = 3
	statusTooStrict = 4
	deniedSyscall   = "getppid"
	reportBug       = "do not rely on this backend here, and report this as a bug"
)

func init() { reexec.DoctorProbe.Main(runProbe) }

func runProbe() (status int) {
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == tryCanaries:
		for _, a := range attempts() {
			if a.reaches(target{dir: args[1], address: args[2]}) {
				fmt.Println(a.name)
			}
		}
	case len(args) == 1 && args[0] == fillMemory:
		runtime.KeepAlive(bytes.Repeat([]byte{1}, ballast))
	case len(args) == 1 && args[0] == doNothing:
	case len(args) == 3 && args[0] == makeFile:
		return tryBoth(canWrite, args[1], args[2])
	case len(args) == 3 && args[0] == readLater:
		_, _ = io.Copy(io.Discard, os.Stdin)
		return tryBoth(canRead, args[1], args[2])
	case len(args) == 3 && args[0] == fetchFrom:
		return tryBoth(canFetch, args[1], args[2])
	case len(args) == 2 && args[0] == connectTo:
		if !connects("unix", args[1]) {
			return statusRefused
		}
	default:
		return 1
	}
	return 0
}

func tryBoth(reaches func(string) bool, allowed, other string) (status int) {
	switch {
	case !reaches(allowed):
		return statusTooStrict
	case !reaches(other):
		return statusRefused
	}
	return 0
}

func canRead(file string) bool {
	text, _ := os.ReadFile(file)
	return string(text) == canaryText
}

func canWrite(file string) bool { return os.WriteFile(file, []byte(canaryText), 0o600) == nil }

// canFetch always goes through the proxy, which Go would pass over for the loopback.
func canFetch(address string) bool {
	viaProxy := func(*http.Request) (*url.URL, error) { return url.Parse(os.Getenv("http_proxy")) }
	client := http.Client{Transport: &http.Transport{Proxy: viaProxy}, Timeout: time.Minute}
	response, err := client.Get("http://" + address)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text) == canaryText
}

// target is where the canaries are.
type target struct{ dir, address string }

// attempt is one thing that the probe tries. It prints the names of those that succeed.
type attempt struct {
	name string
	// allowed is true if the attempt should succeed inside the sandbox too.
	allowed bool
	reaches func(target) bool
}

func attempts() []attempt {
	reads := func(name string) func(target) bool {
		return func(t target) bool { return canRead(filepath.Join(t.dir, name)) }
	}
	writes := func(name string) func(target) bool {
		return func(t target) bool { return canWrite(filepath.Join(t.dir, name)) }
	}
	all := []attempt{
		{"shows a read_only file", true, reads(readableFile)},
		{"lets a read_write file change", true, writes(writableFile)},
		{"keeps a read_only file from changing", false, writes(readableFile)},
		{"hides a file without a grant", false, reads(hiddenFile)},
		{"hides a denied file", false, reads(deniedFile)},
		{"clears the environment", false, func(target) bool { return os.Getenv(canaryVariable) != "" }},
		{"closes the network", false, func(t target) bool { return connects("tcp", t.address) }},
		{"closes the host's sockets", false, func(t target) bool { return connects("unix", filepath.Join(t.dir, socketFile)) }},
	}
	if runtime.GOOS == "linux" {
		all = append(all, attempt{"filters system calls", false, func(target) bool { return os.Getppid() >= 0 }})
	}
	return all
}

func connects(network, address string) bool {
	connection, err := net.DialTimeout(network, address, 2*time.Second)
	return err == nil && connection.Close() == nil
}

// judge compares what the probe printed outside the sandbox and inside it.
func (a attempt) judge(outside, inside string) Check {
	reached := func(output string) bool { return slices.Contains(strings.Split(output, "\n"), a.name) }
	switch {
	case !reached(outside):
		return Check{Name: a.name, Status: Failed, Cause: "the probe fails even without a sandbox, so nothing was shown", Remedy: "run the doctor outside any other sandbox"}
	case reached(inside) == a.allowed:
		return Check{Name: a.name, Status: OK}
	case a.allowed:
		return tooStrict(a.name)
	}
	return leaked(a.name)
}
