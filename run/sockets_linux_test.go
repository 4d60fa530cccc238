package run_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/testenv"
)

// dial is a Perl program that connects to each argument and prints y or n. It
// first listens on the name "own". A leading "@" makes a name abstract.
const dial = `use Socket;
	sub address { pack_sockaddr_un($_[0] =~ s/^@/\0/r) }
	socket(OWN, AF_UNIX, SOCK_STREAM, 0); bind(OWN, address("own")); listen(OWN, 1);
	for (@ARGV) { socket(my $s, AF_UNIX, SOCK_STREAM, 0); print connect($s, address($_)) ? "y" : "n" }
	unlink "own"`

func listen(t *testing.T, name string) string {
	listener := must(net.Listen("unix", name))
	t.Cleanup(func() { _ = listener.Close() })
	if name[0] != '@' {
		check(os.Chmod(name, 0o777))
	}
	return name
}

func TestHostSockets(t *testing.T) {
	if !inner.KernelLandlock().SupportsSupervisor() {
		t.Skip("this kernel cannot hold sockets")
	}
	test := func(t *testing.T, s *sandbox) {
		testenv.Tool(t, "perl")
		dir := testenv.Dir(t)
		named, other, abstract := listen(t, filepath.Join(dir, "named")), listen(t, filepath.Join(dir, "other")), listen(t, "@"+dir)
		s.Policy = s.Policy.ReadOnly(dir).Sockets(named).WithAllowNetwork(true)
		s.expect(s.outside("perl", "-e", dial, "own", named, other, abstract), 0, "^yyyy$")
		s.expect(s.command("perl", "-e", dial, "own", named, other, abstract), 0, "^yynn$")

		// No mount can hide a socket that appears during the run.
		later := filepath.Join(dir, "later")
		output, input := s.start(s.command("perl", "-e", `$| = 1; print "ready"; <STDIN>;`+dial, later, named))
		output.await("ready")
		listen(t, later)
		must(input.Write([]byte("\n")))
		output.await("ny")

		// As on a kernel without Landlock, mounts still hide those that exist.
		s.AcceptGaps = []string{"host-sockets"}
		s.expect(s.command("perl", "-e", dial, "own", named, other), 0, "^yyn$")
	}
	t.Run("backends", func(t *testing.T) { eachSandbox(t, test) })
	t.Run("kernels", func(t *testing.T) { eachKernel(t, test) })
}

func TestUnixSocketsWorkOnEachKernel(t *testing.T) {
	if !inner.KernelLandlock().SupportsSupervisor() {
		t.Skip("this kernel cannot hold sockets")
	}
	testenv.Tool(t, "python3")
	script := string(must(os.ReadFile("testdata/supervise/unix_sockets.py")))
	eachKernel(t, func(_ *testing.T, s *sandbox) {
		named, other := filepath.Join(s.dir, "named"), filepath.Join(s.dir, "other")
		for _, name := range []string{named, other} {
			server := must(net.ListenPacket("unixgram", name))
			defer server.Close()
			check(os.Chmod(name, 0o777))
		}
		const opening = "^ok ok ok\n"
		s.Policy = s.Policy.Sockets(named).WithAllowNetwork(true)
		s.expect(s.command("python3", "-Sc", script, named, other), 0, opening+"EACCES EACCES EACCES\ninterrupted\n$")
		s.Policy = s.Policy.Sockets(other).Deny(filepath.Join(s.dir, "*.key"))
		s.expect(s.command("python3", "-Sc", script, named, other), 0, opening+"ok ok ok\ninterrupted\n$")
	})
}
