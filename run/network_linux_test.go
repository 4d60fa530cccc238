package run_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// The names in these tests are under .localhost, which is never looked up.

// hostServer starts a web server on the host's loopback, and returns its port.
func hostServer(t *testing.T) uint16 {
	testenv.Tool(t, "curl")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "host;") }))
	t.Cleanup(server.Close)
	return portOf(server.Listener)
}

func portOf(listener net.Listener) uint16 { return listener.Addr().(*net.TCPAddr).AddrPort().Port() }

func listenOnLoopback(t *testing.T) net.Listener {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func freePort(t *testing.T) uint16 {
	listener := listenOnLoopback(t)
	check(listener.Close())
	return portOf(listener)
}

// serveOnce is a script that starts a server of one request in the background, and waits until it listens.
func serveOnce(t *testing.T, port uint16) string {
	testenv.Tool(t, "perl")
	return fmt.Sprintf(`perl -MIO::Socket::INET -e '
		$l = IO::Socket::INET->new(LocalAddr => "127.0.0.1:%d", Listen => 1) or die; exit if fork;
		$c = $l->accept; 1 until <$c> =~ /^\r?$/; print $c "HTTP/1.0 200 OK\r\n\r\nown;"';`, port)
}

func TestHostsAreReachedThroughTheProxy(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		port := hostServer(t)
		s.Policy = s.Policy.WithAllowHosts("*.localhost", "127.0.0.1").WithDenyHosts("paste.localhost")
		s.env = append(s.env, fmt.Sprint("PORT=", port))
		s.Policy = s.Policy.WithPassEnv("PORT")
		s.expect(s.sh(`
			curl -sS app.localhost:$PORT
			curl -sS --proxytunnel app.localhost:$PORT
			curl -sS --socks5-hostname "${http_proxy#http://}" app.localhost:$PORT`), 0, `^host;host;host;$`)
		s.expect(s.sh(`curl -fs PASTE.localhost.:$PORT; curl -fs --proxytunnel paste.localhost:$PORT; true`), 0,
			`^[^\n]*warning: refused a connection to paste.localhost:\d+: deny_hosts has paste.localhost\n$`)
	})
}

func TestARefusalNamesTheLineToAdd(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	s, port := newSandbox(t, run.Bwrap, testenv.Caller()), hostServer(t)
	s.Policy = s.Policy.WithAllowHosts("app.localhost", "127.0.0.1")
	line := fmt.Sprintf(`allow_hosts = \["other.localhost:%d"\]`, port)
	s.expect(s.sh(fmt.Sprintf("curl -s other.localhost:%d", port)), 0, `warning: refused.*hint: [^\n]*`+line+`.*cordonc: refused.*`+line)
	s.expect(s.sh(fmt.Sprintf("curl -s 'n[1-25].localhost:%d' >/dev/null", port)), 0, `n20.localhost[^n].*refused 5 more connections\n$`)
}

func TestTheHostsLoopbackIsReachedExactlyWhenAllowed(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		database, other := hostServer(t), hostServer(t)
		closed := s.Policy.WithAcceptGaps("abstract-sockets")
		script := fmt.Sprintf(`for port in %d %d; do curl -fs 127.0.0.1:$port || printf 'no;'; done`, database, other)
		s.expect(s.sh(script), 0, `^no;no;$`)
		s.Policy = closed.WithLoopbackPorts(database)
		s.expect(s.sh(script+`; echo "${http_proxy-no proxy}"`), 0, `^host;no;no proxy\n$`)
		s.Policy = closed.WithLoopbackPorts(database).WithAllowHosts("app.localhost")
		s.expect(s.sh(script), 0, `^host;no;$`)
		s.Policy = closed.WithLoopbackPorts(database).WithDenyHosts("localhost")
		if s.Backend == run.Landlock { // which refuses without a warning
			s.expect(s.sh(script), 0, `^no;no;$`)
		} else {
			s.expect(s.sh(script), 0, `deny_hosts has localhost\nno;no;$`)
		}
		s.Policy = closed.WithAllowNetwork(true)
		s.expect(s.sh(script), 0, `^host;host;$`)
		s.Policy = closed.WithAllowNetwork(true).WithDenyHosts(fmt.Sprint("127.0.0.0/8:", other))
		s.expect(s.sh(script+fmt.Sprintf(`; curl -s --noproxy '*' 127.0.0.1:%d`, other)), 7, `^host;.*deny_hosts has 127.*no;$`)
	})
}

func TestTheCommandReachesItsOwnServers(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		for _, s.Policy = range []policy.Policy{s.Policy.WithAllowHosts("app.localhost"), s.Policy.WithAllowNetwork(true).WithDenyHosts("app.localhost")} {
			port := freePort(t)
			s.expect(s.sh(serveOnce(t, port)+fmt.Sprintf("curl -sS localhost:%d", port)), 0, `^own;$`)
		}
	})
}

func TestLocalhostInAllowHostsLeavesTheCommandItsOwnServers(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		registry, other, own, closed := hostServer(t), hostServer(t), freePort(t), s.Policy
		script := serveOnce(t, own) + fmt.Sprintf(`for to in localhost:%d localhost:%d 127.0.0.1:%[2]d localhost:%d; do
			curl -fs $to || printf 'no;'; done; curl -fs --noproxy '*' localhost:%[2]d || printf 'no;'`, own, registry, other)
		direct := "host"
		if !inner.KernelLandlock().SupportsSupervisor() {
			direct = "no" // Only the proxy leads to a port that is not named.
		}
		for _, name := range []string{"localhost", "127.0.0.1"} {
			s.Policy = closed.WithAllowHosts(fmt.Sprint(name, ":", registry))
			s.expect(s.sh(script), 0, `^own;host;host;no;host;$`)
			s.Policy = closed.WithAllowHosts(name)
			s.expect(s.sh(script), 0, "^own;host;host;host;"+direct+";$")
		}
	})
}

func TestListenPortsAreOfferedToTheHost(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		offered, hidden := freePort(t), freePort(t)
		// The deny brings in the supervisor, which also sees each bind.
		s.Policy = s.Policy.WithListenPorts(offered).Deny("**/.env")
		cmd := s.sh(serveOnce(t, offered) + serveOnce(t, hidden) + "echo listening; read line")
		output, input := s.start(cmd)
		output.await("listening")
		get := func(port uint16) (string, error) {
			response, err := new(http.Transport).RoundTrip(must(http.NewRequest("GET", fmt.Sprint("http://127.0.0.1:", port), nil)))
			if err != nil {
				return "", err
			}
			defer response.Body.Close()
			return string(must(io.ReadAll(response.Body))), nil
		}
		if body, err := get(offered); body != "own;" {
			t.Errorf("the listed port gave %q, %v", body, err)
		}
		if body, _ := get(hidden); body == "own;" {
			t.Error("a port that is not listed was reached")
		}
		s.expect(s.sh("echo ran"), 125, `^error: cannot offer port \d+ to the host.*in use`)
		must(io.WriteString(input, "\n"))
		check(cmd.Wait())
		s.expect(s.sh("echo ran"), 0, `^ran\n$`)
	})
}

func TestTheCommandsLastBytesAreDelivered(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		listener, received := listenOnLoopback(t), make(chan string, 1)
		go func() {
			if conn, err := listener.Accept(); err == nil {
				defer conn.Close()
				text, _ := io.ReadAll(conn)
				received <- string(text)
			}
		}()
		// A port below 1024 needs a privilege that the sandbox does not have.
		s.Policy = s.Policy.WithLoopbackPorts(portOf(listener), 1)
		s.expect(s.command("bash", "-c", fmt.Sprint("echo bye >/dev/tcp/127.0.0.1/", portOf(listener))), 0, `^$`)
		if !eventually(func() bool { return len(received) > 0 }) || <-received != "bye\n" {
			t.Error("the server did not get the text")
		}
	})
}

func TestAResetReachesTheCommand(t *testing.T) {
	testenv.Tool(t, "curl")
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\nbody")
			if r.URL.Path == "/reset" {
				check(conn.(*net.TCPConn).SetLinger(0))
			}
		}))
		defer server.Close()
		port := portOf(server.Listener)
		s.Policy = s.Policy.WithAllowHosts("app.localhost").WithLoopbackPorts(port)
		s.expect(s.sh(fmt.Sprintf(`for path in clean reset; do
			for way in localhost app.localhost '-0 app.localhost' '-p app.localhost' "--socks5-hostname ${http_proxy#http://} app.localhost"; do
				curl -so /dev/null $way:%d/$path; printf '%%s ' $?
			done
		done`, port)), 0, `^0 0 0 0 0 56 56 56 56 56 $`)
	})
}

func TestAKilledRunnerResetsItsConnections(t *testing.T) {
	s, listener := oneSandbox(t), listenOnLoopback(t)
	s.Policy = s.Policy.WithLoopbackPorts(portOf(listener))
	cmd := s.command("bash", "-c", fmt.Sprintf("exec 3>/dev/tcp/127.0.0.1/%d; printf x >&3; echo sent; read line", portOf(listener)))
	output, _ := s.start(cmd)
	output.await("sent")
	conn := must(listener.Accept())
	defer conn.Close()
	must(conn.Read(make([]byte, 1)))
	check(cmd.Process.Kill())
	if _, err := io.ReadAll(conn); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the server got %v", err)
	}
}

func TestProxyVariables(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	s := newSandbox(t, run.Bwrap, testenv.Caller())
	s.env = append(s.env, "HTTPS_PROXY=http://user:dummy@127.0.0.1:1")
	s.Policy = s.Policy.WithAllowHosts("app.localhost").WithPassEnv("HTTPS_PROXY").WithUnsetEnv("all_proxy").
		WithEnv("NO_PROXY", "mine").WithEnv("JAVA_TOOL_OPTIONS", "-Xss1m")
	const url = `http://127.0.0.1:\d+`
	s.expect(s.sh(`echo "$HTTPS_PROXY ${all_proxy-unset} $NO_PROXY $no_proxy $NODE_USE_ENV_PROXY $JAVA_TOOL_OPTIONS"`), 0,
		`^`+strings.Join([]string{url, "unset", "mine", "localhost,127.0.0.1,::1", "1", `-Xss1m -Dhttp.proxyHost=127.0.0.1 .*-Dhttps.proxyPort=\d+\n$`}, " "))
}

func TestSeatbeltGetsTheProxysPort(t *testing.T) {
	s, record := macSandbox(t)
	port := hostServer(t)
	s.Policy = s.Policy.WithAllowHosts("app.localhost").WithLoopbackPorts(port)
	s.expect(s.sh(fmt.Sprintf(`printf %%s ${https_proxy##*:} >port; export no_proxy= NO_PROXY=; curl -sS app.localhost:%d; curl -fs other.localhost:%[1]d`, port)), 22, `^host;warning: refused`)
	rule := fmt.Sprintf(`(remote tcp "localhost:%s")`, must(os.ReadFile(s.dir+"/port")))
	if profile := string(must(os.ReadFile(record))); !strings.Contains(profile, rule) {
		t.Errorf("the profile lacks %s:\n%s", rule, profile)
	}
}
