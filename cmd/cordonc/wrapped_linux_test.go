package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/internal/wrap"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// engine splits a policy as build --wrap does, and compiles the outer part to a bwrap script, which stands in for an engine.
// It returns the words that start a command under that alone.
func (p project) engine(text string) string {
	p.Helper()
	p.files("policy.hcl", text)
	h, err := host.Local()
	p.must(err)
	h.Home = p.path("home")
	loaded, err := cordonc.Load(cordonc.Source{Files: []string{p.path("project/policy.hcl")}}, h)
	p.must(err)
	r, problems := loaded.Resolve(nil, policy.SearchAll)
	p.must(problems.Err())
	shipped, err := lang.PrintOn(h, wrap.Inner(r, false))
	p.must(err)
	outer := wrap.Outer(r, shipped).Mount("/usr/local/bin", p.path("bin"), policy.ReadOnly).WithAcceptGaps("abstract-sockets")
	printed, err := lang.Print(outer)
	p.must(err)
	p.files("../outer.hcl", string(printed), "../outer-settings.hcl", `levels = { working-dir-inaccessible = "off" }`)
	p.outside("cd ..; mkdir bin; cp cordonc bin; ./cordonc build outer.hcl --config outer-settings.hcl --target bwrap -o engine 2>&1")
	return "../engine "
}

func TestWrapHoldsTheWholePolicy(t *testing.T) {
	eachProject(t, []string{"curl"}, func(p project) {
		port, ca := testenv.TLSServer(p.T, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, "authorized=", r.Header.Get("Authorization") == "Bearer dummy-api-token")
		}))
		p.files("src/main", "code", "src/a.key", "dummy", "src/public.key", "public", "src/conf/x/pass", "dummy", "src/frozen", "", "src/.env", "dummy")
		engine := p.with("TOKEN=dummy-api-token").engine(fmt.Sprintf(`
			read_write  = ["."]
			read_only   = [%q]
			tmpfs       = ["/scratch"]
			mount "/app" {
				from     = "src"
				writable = true
			}
			deny        = ["src/*.key", "*/conf/*/pass", "**/.env"]
			deny_except = ["src/public.key"]
			deny_write  = ["/app/frozen"]
			env         = { TEXT = "100%% $${HOME}\n\"" }
			pass_env    = ["SSL_CERT_FILE"]
			endpoint "localhost:%d" {
				tls   = true
				allow = ["GET /open"]
				credential "TOKEN" {}
			}
			limits { open_files = 99 }
			syscalls { deny = ["chdir"] }`, ca, port))
		p = p.with("TOKEN=dummy-api-token", "SSL_CERT_FILE="+ca)
		wrapped := engine + strings.Join(wrap.Command([]string{"sh ", p.path("project/script")}), " ")
		get := fmt.Sprintf("curl -fsS --cacert $SSL_CERT_FILE https://localhost:%d", port)

		p.files("script", `set -e; cat /app/main /app/public.key; echo >/app/new; echo >/scratch/a; echo >/tmp/a; echo >~/a
			echo "[$TEXT] [$CORDONC_POLICY] $TOKEN $(ulimit -n)"; `+get+"/open")
		p.want(p.outside(wrapped), "codepublic", "[100% ${HOME}\n\"] [] cordonc-placeholder-TOKEN 99", "authorized=true")

		dir := p.path("project")
		attempts := []string{
			"cat /app/a.key", "cat " + dir + "/src/a.key", "cat /app/conf/x/pass", "cat /app/.env", "echo >/app/late.key", "echo >/app/frozen",
			"echo >" + dir + "/src/frozen", "echo >>" + dir + "/policy.hcl", "cd /app", get + "/closed", "grep -qs dummy-api-token /proc/*/environ",
		}
		script := ""
		for _, attempt := range attempts {
			script += fmt.Sprintf("if (%s) >/dev/null 2>&1; then echo '%s'; fi\n", attempt, attempt)
		}
		p.files("script", script)
		if allowed := p.outside(wrapped); allowed != "" {
			p.Errorf("these succeeded:\n%s", allowed)
		}
		// The control: the engine alone stops none of them.
		p.want(p.outside(engine+"sh "+dir+"/script"), attempts...)
	})
}

// shipping returns the project with a policy where a wrapped run looks for it.
func (p project) shipping(text string) project { return p.with(wrap.Variable + "=" + text) }

func (p project) wrapped(command ...string) []string {
	return append([]string{p.path("cordonc")}, wrap.Command(command)[1:]...)
}

// ready starts a command and waits for its first line.
func (p project) ready(args ...string) (*exec.Cmd, *bufio.Reader) {
	p.Helper()
	cmd := p.start(args[0], args[1:]...)
	pipe, err := cmd.StdoutPipe()
	p.must(err)
	cmd.Stderr = cmd.Stdout
	p.must(cmd.Start())
	p.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	output := bufio.NewReader(pipe)
	if line, err := output.ReadString('\n'); err != nil {
		p.Fatalf("%q: %q, %v", args, line, err)
	}
	return cmd, output
}

func TestWrapPassesSignalsAndStatus(t *testing.T) {
	eachProject(t, nil, func(p project) {
		p = p.shipping("")
		for script, want := range map[string]string{
			`trap "exit 7" TERM; echo ready; sleep 600 & wait`: "exit status 7",
			"echo ready; exec sleep 600":                       "signal: terminated",
		} {
			cmd, _ := p.ready(p.wrapped("sh", "-c", script)...)
			p.must(cmd.Process.Signal(syscall.SIGTERM))
			p.want(fmt.Sprint(cmd.Wait()), want)
		}
	})
}

func TestWrapAsFirstProcess(t *testing.T) {
	eachProject(t, nil, func(p project) {
		// The shell leaves a child to the runner, as docker exec leaves its orphans. That waits until it has been reaped, and then stops the container.
		p.files("init", `mkfifo started; (read _ <started; sh -c 'true & echo $! >orphan'
			while test -e /proc/$(cat orphan); do sleep 0.05; done; kill -TERM 1) & exec "$@"`)
		container := strings.Fields("timeout 60 bwrap --dev-bind / / --unshare-user --disable-userns --unshare-pid --as-pid-1 --die-with-parent --proc /proc sh init")
		args := append(container, p.wrapped("sh", "-c", "echo >started; exec sleep 600")...)
		output, err := p.shipping(fmt.Sprintf("read_write = [%q]", p.path("project"))).start(args[0], args[1:]...).CombinedOutput()
		p.want(fmt.Sprint(err, string(output)), "exit status 143")
	})
}

func (p project) freeAddress() string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	p.must(free.Close())
	return free.Addr().String()
}

// The server listens again, as Node and gunicorn do, which must not close the socket to its clients.
const activatedServer = `import os, socket
assert os.environ["LISTEN_PID"] == str(os.getpid())
assert sorted(os.listdir("/proc/self/fd")) == list("012345")
server = socket.socket(fileno=4)
server.listen()
for _ in range(2):
    client, _ = server.accept()
    client.sendall(f"{os.environ['LISTEN_FDS']} {os.environ['LISTEN_FDNAMES']}".encode())
    client.close()
`

func TestWrapPassesActivatedSockets(t *testing.T) {
	eachProject(t, []string{"systemd-socket-activate"}, func(p project) {
		python := testenv.Tool(p.T, "/usr/bin/python3")
		activate := func(options string, command ...string) (*exec.Cmd, *bufio.Reader) {
			return p.ready(slices.Concat(strings.Fields("systemd-socket-activate -E "+wrap.Variable+"= "+options), command)...)
		}
		ask := func(network, address string) string {
			conn, err := net.Dial(network, address)
			p.must(err)
			defer conn.Close()
			if network == "udp" {
				_, _ = conn.Write([]byte("wake"))
				return ""
			}
			p.must(conn.SetDeadline(time.Now().Add(time.Minute)))
			answer, _ := io.ReadAll(conn)
			return string(answer)
		}
		rest := func(output io.Reader) string {
			text, _ := io.ReadAll(output)
			return string(text)
		}

		address := p.freeAddress()
		_, output := activate("--fdname admin:web -l "+p.path("project/admin")+" -l "+address, p.wrapped(python, "-c", activatedServer)...)
		_, _ = output.ReadString('\n') // the second socket
		for range 2 {
			if answer := ask("tcp", address); answer != "2 admin:web" {
				p.Fatalf("got %q\n%s", answer, rest(output))
			}
		}

		address = p.freeAddress()
		_, output = activate("-l "+address, p.path("cordonc"), "run", "--backend", "landlock", "--", "sh", "-c", `test -e /proc/self/fd/3 || echo "closed[$LISTEN_FDS]"`)
		ask("tcp", address)
		p.want(rest(output), "closed[]")

		_, output = activate("--datagram -l "+address, p.wrapped("true")...)
		ask("udp", address)
		p.want(rest(output), "descriptor 3 is a datagram socket")
	})
}

func TestWrapPassesNotifications(t *testing.T) {
	p := callersProject(t, "systemd-notify")
	socket := p.path("notify")
	manager, err := net.ListenPacket("unixgram", socket)
	p.must(err)
	defer manager.Close()
	args := p.wrapped("systemd-notify", "--no-block", "--ready")
	p.output(p.shipping("").with("NOTIFY_SOCKET="+socket).start(args[0], args[1:]...))
	message := make([]byte, 100)
	p.must(manager.SetDeadline(time.Now().Add(time.Minute)))
	_, _, err = manager.ReadFrom(message)
	p.must(err)
	p.want(string(message), "READY=1")
}

func TestWrappedRunRefusesBadInput(t *testing.T) {
	p := callersProject(t)
	p.want(p.outside("! ../cordonc run --wrapped -- true 2>&1"), "CORDONC_POLICY is not set")
	p.want(p.shipping("read_only = 1").outside("! ../cordonc run --wrapped -- true 2>&1"), "CORDONC_POLICY:1:")
	p = p.shipping("")
	p.want(p.outside("! ../cordonc run --wrapped policy.hcl -- true 2>&1"), "takes no file")
	p.want(p.outside(`! sh -c 'LISTEN_PID=$$ LISTEN_FDS=1 exec ../cordonc run --wrapped -- true' 2>&1`), "descriptor 3, which was not passed")
	p.want(p.outside(`! sh -c 'LISTEN_PID=$$ LISTEN_FDS=1 exec ../cordonc run --wrapped -- true 3</' 2>&1`), "neither a pipe nor a socket")
}

func TestWrappedRunIsBoundByTheCeiling(t *testing.T) {
	p := callersProject(t)
	p.files(".cordonc.hcl", `ceiling = "../ceiling.hcl"`, "../ceiling.hcl", `read_write = ["project"]`)
	p.want(p.shipping("allow_network = true").outside("! ../cordonc run --wrapped -- true 2>&1"), "over the ceiling")
	p.want(p.shipping("").outside("! ../cordonc run --wrapped --rw .. -- true 2>&1"), "over the ceiling")
	p.shipping(`read_write = ["."]`).outside("../cordonc run --wrapped -- sh -c 'echo >new && ! echo >.cordonc.hcl' 2>&1")

	// An engine hides that ceiling, and still starts the command in the project.
	engine := p.engine("read_write = [\".\"]\nworking_dir = \".\"")
	p.want(p.outside(engine+strings.Join(wrap.Command([]string{"pwd"}), " ")), p.path("project"))
}
