package run_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/internal/testenv/oldkernel"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// goClient, as its first argument, has this binary print what the server at its second says.
const goClient = "-go-client"

func init() {
	if len(os.Args) != 3 || os.Args[1] != goClient {
		return
	}
	conn, err := (&net.Dialer{Resolver: &net.Resolver{PreferGo: true}}).Dial("tcp", os.Args[2])
	if lookup, failed := errors.AsType[*net.DNSError](err); failed && lookup.IsNotFound {
		fmt.Println("unknown")
	} else {
		fmt.Println(string(must(io.ReadAll(must(conn, err)))))
	}
	os.Exit(0)
}

// greeter starts a server that says a word to each client, and returns its port.
func greeter(t *testing.T, address, word string) uint16 {
	listener := must(net.Listen("tcp", address))
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, word)
			_ = conn.Close()
		}
	}()
	return portOf(listener)
}

func needSupervisor(t *testing.T) {
	if landlock := inner.KernelLandlock(); !landlock.SupportsSupervisor() {
		testenv.Unavailable(t, "%s", landlock.Lack("5.19"))
	}
}

// connects runs any_client.py, and compares what it prints and what the runner warns of.
func (s *sandbox) connects(targets, want string, warnings ...string) {
	s.t.Helper()
	client := []string{testenv.Tool(s.t, "/usr/bin/python3"), "-IS", "-c", string(must(os.ReadFile("testdata/any_client.py")))}
	cmd := s.command(append(client, strings.Fields(targets)...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if got := strings.ReplaceAll(strings.TrimSpace(string(output)), "\n", ", "); err != nil || got != want {
		s.t.Errorf("%s:\ngot  %s\nwant %s\n%v %s", targets, got, want, err, &stderr)
	}
	if strings.Count(stderr.String(), "warning:") != len(warnings) || slices.ContainsFunc(warnings, func(w string) bool { return !strings.Contains(stderr.String(), w) }) {
		s.t.Errorf("%s: got the warnings %q, want %q", targets, &stderr, warnings)
	}
}

func TestAnyClientReachesAnAllowedHost(t *testing.T) {
	needSupervisor(t)
	eachBackend(t, func(t *testing.T, s *sandbox) {
		open, other, closed := greeter(t, "127.0.0.1:0", "host"), greeter(t, "127.0.0.1:0", "other"), freePort(t)
		s.Policy = s.Policy.WithAllowHosts(fmt.Sprint("db.localhost:", open), "*.any.localhost", "127.0.0.0/8").WithDenyHosts("paste.any.localhost")
		s.connects(fmt.Sprintf("db.localhost:%d a.any.localhost:%d db.localhost:%[2]d a.any.localhost:%d paste.any.localhost:%[1]d new.localhost:%[1]d 127.0.0.1:%[1]d", open, other, closed),
			"db.localhost host, a.any.localhost other, db.localhost ECONNREFUSED, a.any.localhost ECONNREFUSED, paste.any.localhost unknown, new.localhost unknown, 127.0.0.1 host",
			fmt.Sprintf(`allow_hosts = ["db.localhost:%d"]`, other), "to paste.any.localhost: deny_hosts has", `allow_hosts = ["new.localhost"]`)
	})
}

// privateNetwork moves the test's thread, and so what it starts, to a network with a name server and other hosts.
// It returns a function that lists the names for which that server has been asked.
func privateNetwork(t *testing.T) (asked func() []string) {
	needSupervisor(t)
	busybox := testenv.Tool(t, "busybox")
	runtime.LockOSThread() // for good, so that the thread ends with the test
	if err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWNS); err != nil {
		t.Skip("a network of the test's own takes root:", err)
	}
	check(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	check(exec.Command("sh", "-ec", `$0 ip link set lo up; for a in 192.0.2.10 192.0.2.20 10.1.2.3 2001:db8::10; do $0 ip addr add $a dev lo; done`, busybox).Run())
	// The kernel takes a moment to accept an IPv6 address.
	eventually(func() bool {
		listener, err := net.Listen("tcp", "[2001:db8::10]:0")
		return err == nil && listener.Close() == nil
	})
	for path, text := range map[string]string{
		"/etc/resolv.conf": "nameserver 127.0.0.53\nsearch corp.test\noptions ndots:5\n",
		"/etc/hosts":       "127.0.0.1 localhost\n192.0.2.20 listed.test unlisted.test\n",
	} {
		own := filepath.Join(testenv.Dir(t), "file")
		check(os.WriteFile(own, []byte(text), 0o644))
		check(unix.Mount(own, path, "", unix.MS_BIND, ""))
	}

	var names sync.Map
	for _, address := range []string{"127.0.0.1:53", "127.0.0.53:53"} {
		server := must(net.ListenPacket("udp", address))
		t.Cleanup(func() { _ = server.Close() })
		go serveNames(server, &names)
	}
	return func() (list []string) {
		for name := range names.Range {
			list = append(list, name.(string))
		}
		names.Clear()
		slices.Sort(list)
		return list
	}
}

// serveNames gives every name an address, and notes it.
func serveNames(server net.PacketConn, names *sync.Map) {
	for query := make([]byte, 1500); ; {
		n, from, err := server.ReadFrom(query)
		var m dnsmessage.Message
		if err != nil || m.Unpack(query[:n]) != nil {
			return
		}
		q := m.Questions[0]
		names.Store(q.Name.String(), true)
		if m.Response, m.RecursionAvailable, m.Additionals = true, true, nil; q.Type == dnsmessage.TypeA {
			address := [4]byte{192, 0, 2, 10}
			if strings.HasPrefix(q.Name.String(), "private.") {
				address = [4]byte{10, 1, 2, 3}
			}
			m.Answers = []dnsmessage.Resource{{Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: address}}}
		}
		_, _ = server.WriteTo(must(m.Pack()), from)
	}
}

func TestOnlyAllowedNamesAreLookedUp(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		asked := privateNetwork(t)
		for address, word := range map[string]string{"192.0.2.10": "public", "192.0.2.20": "listed", "10.1.2.3": "private", "[2001:db8::10]": "six"} {
			greeter(t, address+":5432", word)
		}
		plain := s.Policy.ReadOnly("/etc/resolv.conf", "/etc/hosts")
		s.Policy = plain.WithAllowHosts("db.test:5432", "*.corp.test", "listed.test", "2001:db8::/32")
		// In the host's network the command cannot have a port that a server of the host's has.
		own, ownResult := "own:5432 127.0.0.1:5432 ", "127.0.0.1 own, "
		if s.Backend == run.Landlock {
			own, ownResult = "", ""
		}
		s.connects(own+"db.test:5432 secret.evil.test:5432 listed.test:5432 unlisted.test:5432 2001:db8::10:5432 192.0.2.10:5432",
			ownResult+"db.test public, secret.evil.test unknown, listed.test listed, unlisted.test ECONNREFUSED, 2001:db8::10 six, 192.0.2.10 ECONNREFUSED",
			`allow_hosts = ["secret.evil.test"]`, `allow_hosts = ["192.0.2.20:5432"]`, `allow_hosts = ["192.0.2.10:5432"]`)
		if got := asked(); !slices.Equal(got, []string{"db.test."}) {
			t.Errorf("the name server was asked for %q", got)
		}

		s.Policy = plain.WithAllowNetwork(true).WithDenyHosts("*.evil.test", "listed.test", "10.1.2.3")
		s.connects("new.test:5432 secret.evil.test:5432 listed.test:5432 192.0.2.10:5432 private.test:5432",
			"new.test public, secret.evil.test unknown, listed.test unknown, 192.0.2.10 public, private.test ECONNREFUSED",
			"deny_hosts has *.evil.test", "deny_hosts has listed.test", "deny_hosts has 10.1.2.3")
		if got := asked(); !slices.Equal(got, []string{"new.test.", "private.test."}) {
			t.Errorf("the name server was asked for %q", got)
		}
	})
}

func TestEachResolverFindsAnAllowedName(t *testing.T) {
	needSupervisor(t)
	node, musl := testenv.Tool(t, "node"), filepath.Join(testenv.Dir(t), "client")
	check(exec.Command(testenv.Tool(t, "musl-gcc"), "-static", "-o", musl, "testdata/musl_client.c").Run())
	// resolve4 uses c-ares.
	const script = `for name in db.test evil.test; do $0 $name $3; $1 ` + goClient + ` $name:$3; done; $2 -e '
		const print = name => dns.promises.resolve4(name).then(
			([address]) => new Promise(done => net.connect(process.argv[1], address).on("data", done)), error => error.code).then(text => console.log(""+text))
		print("db.test").then(() => print("evil.test"))' $3`
	eachBackend(t, func(t *testing.T, s *sandbox) {
		asked := privateNetwork(t)
		// A link, as systemd-resolved makes. Without search domains, the landlock backend leaves the file as it is.
		stub := s.write(testenv.Dir(t)+"/stub-resolv.conf", "nameserver 127.0.0.53\n", 0o644)
		check(unix.Mount("tmpfs", "/etc", "tmpfs", 0, "mode=755"))
		check(os.Symlink(stub, "/etc/resolv.conf"))
		s.Policy = s.Policy.ReadOnly(musl, runnerBinary, "/etc/resolv.conf").WithAllowHosts("db.test")
		output, err := s.command("sh", "-c", script, musl, runnerBinary, node, fmt.Sprint(greeter(t, "192.0.2.10:0", "public"))).Output()
		if string(output) != "public\npublic\nunknown\nunknown\npublic\nENOTFOUND\n" {
			t.Errorf("got %q, %v", output, err)
		}
		if got := asked(); !slices.Equal(got, []string{"db.test."}) {
			t.Errorf("the name server was asked for %q", got)
		}
	})
}

func TestAnEndpointIsInspectedWithoutTheProxy(t *testing.T) {
	testenv.Tool(t, "curl")
	eachBackend(t, func(t *testing.T, s *sandbox) {
		privateNetwork(t)
		server := httptest.NewUnstartedServer(echoToken)
		check(server.Listener.Close())
		server.Listener = must(net.Listen("tcp", "192.0.2.10:80"))
		server.Start()
		defer server.Close()
		s.Policy = s.Policy.WithEndpoints(policy.NewEndpoint("api.test:80").WithTLS(false).WithAllow("GET /open"))
		s.expect(s.sh(`for to in api.test/open api.test/admin 192.0.2.10/open; do curl -fs --noproxy '*' $to; printf '%s ' $?; done >out; cat out`), 0,
			`refused the request GET api.test:80/admin.*refused a connection to 192.0.2.10:80.*false ;0 22 7 $`)
	})
}

func TestWithoutASupervisorOnlyTheProxyLeadsOut(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	s, port := newSandbox(t, run.Bwrap, testenv.Caller()), hostServer(t)
	s.env = append(s.env, oldkernel.Variable+"=0")
	s.Policy = s.Policy.WithAllowHosts("app.localhost", "127.0.0.1").WithAcceptGaps("host-sockets", "denied-path-creation")
	s.expect(s.sh(fmt.Sprintf(`curl -sS app.localhost:%d; curl -s --noproxy '*' app.localhost:%[1]d`, port)), 7, `host;$`)
}
