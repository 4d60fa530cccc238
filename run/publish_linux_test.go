package run_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/run"
)

// twoMachines moves the test's goroutine, and all that it starts, into a new network. Its only link leads to
// another new one. It returns a function that makes a command run in that other network.
func twoMachines(t *testing.T) (onOther func(args ...string) *exec.Cmd) {
	if os.Geteuid() != 0 {
		t.Skip("only root can move a thread into a network of its own")
	}
	ip, nsenter := testenv.Tool(t, "ip"), testenv.Tool(t, "nsenter")
	runtime.LockOSThread() // The thread ends with the goroutine.
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		testenv.Unavailable(t, "cannot make a network namespace: %v", err)
	}
	handle := must(os.Open("/proc/thread-self/ns/net"))
	t.Cleanup(func() { _ = handle.Close() })
	other := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), handle.Fd())
	check(unix.Unshare(unix.CLONE_NEWNET))
	const script = `
		$0 link add near type veth peer name far netns $2
		$0 address add 192.0.2.1/24 dev near; $0 link set near up; $0 link set lo up
		$1 --net=$2 sh -ec "$0 address add 192.0.2.2/24 dev far; $0 link set far up"`
	if output, err := exec.Command("sh", "-ec", script, ip, nsenter, other).CombinedOutput(); err != nil {
		testenv.Unavailable(t, "cannot link two network namespaces: %v: %s", err, output)
	}
	return func(args ...string) *exec.Cmd {
		return exec.Command(nsenter, append([]string{"--net=" + other}, args...)...)
	}
}

// tellClientsTheirAddress starts a server on every address for each port in its arguments, and waits for a line.
const tellClientsTheirAddress = `for $port (@ARGV) {
	$l = IO::Socket::INET->new(LocalPort => $port, Listen => 5) or die "$port: $!"; next if fork;
	while ($c = $l->accept) { 1 until <$c> =~ /^\r?$/; print $c "HTTP/1.0 200 OK\r\n\r\n", $c->peerhost; close $c }
	exit } $| = 1; print "listening\n"; <STDIN>`

func TestOtherMachinesReachOnlyPublishPorts(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		perl, curl, onOther := testenv.Tool(t, "perl"), testenv.Tool(t, "curl"), twoMachines(t)
		s.Policy = s.Policy.WithPublishPorts(8080).WithListenPorts(8080, 8081)
		cmd := s.command(perl, "-MIO::Socket::INET", "-e", tellClientsTheirAddress, "8080", "8081", "8082")
		output, input := s.start(cmd)
		output.await("listening")
		get := func(address string) []string {
			return []string{curl, "-sS", "--noproxy", "*", "--max-time", "60", address}
		}
		client := `^127\.0\.0\.2$`
		if s.Backend == run.Landlock {
			client = `^192\.0\.2\.2$`
		}
		s.expect(onOther(get("192.0.2.1:8080")...), 0, client)
		const couldNotConnect = 7
		s.expect(onOther(get("192.0.2.1:8081")...), couldNotConnect, "")
		s.expect(onOther(get("192.0.2.1:8082")...), couldNotConnect, "")
		for _, address := range []string{"127.0.0.1:8080", "127.0.0.1:8081"} {
			s.expect(exec.Command(curl, get(address)[1:]...), 0, `^127\.`)
		}
		if s.Backend != run.Landlock {
			s.expect(s.sh("echo ran"), 125, `cannot offer port 8080 to the host.*in use.*change publish_ports`)
		}
		must(io.WriteString(input, "\n"))
		check(cmd.Wait())
		s.expect(onOther(get("192.0.2.1:8080")...), couldNotConnect, "")
	})
}
