package systemd_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/internal/wrap"
)

const oneshot = "Type=oneshot\nUser=nobody\n"

// runOnce returns the output of a service that must succeed.
func runOnce(t *testing.T, settings string, dropIn []byte) string {
	t.Helper()
	output, err := testenv.NewService(t, oneshot+settings, dropIn, nil).Start()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return output
}

func wantLines(t *testing.T, output string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains("\n"+output, "\n"+line+"\n") {
			t.Errorf("no line %q in:\n%s", line, output)
		}
	}
}

func await(t *testing.T, s testenv.Service, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) || s.Property("ActiveState") == "failed" && !done() {
			t.Fatalf("the service never %s:\n%s%s", what, s.Output(), s.Log())
		}
	}
}

func TestManagerKeepsTextAsText(t *testing.T) {
	testenv.RequireGuestManager(t)
	dir := testenv.Dir(t)
	script, want := `printf '<%s>' "$PWD" "$@"`, "<"+dir+`/slash\>`
	args := append([]string{"\xff\ufffe"}, oddTexts...)
	for _, text := range append(args, oddTexts...) {
		want += "<" + text + ">"
	}
	for i := range oddTexts {
		script += fmt.Sprintf(` "${V%d-unset}"`, i)
	}
	script += fmt.Sprintf(`; shift %d; for name; do for top in %s /mounted; do
		[ -s "$top/$name/file" ] && printf found; true <"$top/$name/$name\"'" && printf leaked
		done; true >"/scratch/$name/new" && printf written; done; true`, len(args)-len(oddNames), dir)
	for _, name := range oddNames {
		want += "foundfound" + lists.Either(strings.ContainsAny(name, `:\`), "", "written")
	}
	if got := runOnce(t, "", mustBuild(t, dir, oddPolicy(t, dir), running(append([]string{"sh", "-c", script, "sh"}, args...)...))); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// attempts is Python that prints a line for each of some operations: its name, and "ok" or the error.
const attempts = `
import errno, os, socket
def attempt(name, call):
    try:
        call()
        print(name, "ok")
    except OSError as e:
        print(name, errno.errorcode.get(e.errno))
`

func TestManagerAppliesEachSetting(t *testing.T) {
	testenv.RequireGuestManager(t)
	check(t, exec.Command("systemctl", "set-environment", "REGION=north", "OTHER=leak").Run())
	t.Cleanup(func() { _ = exec.Command("systemctl", "unset-environment", "REGION", "OTHER").Run() })
	script := attempts + `
import ctypes, resource
libc = ctypes.CDLL(None, use_errno=True)
attempt("priority", lambda: os.getpriority(os.PRIO_PROCESS, 0))
attempt("mkdir", lambda: os.mkdir("x", dir_fd=os.open("/tmp", os.O_RDONLY)))
attempt("netlink", lambda: socket.socket(socket.AF_NETLINK, socket.SOCK_RAW))
attempt("listen", lambda: socket.socket().bind(("127.0.0.1", 8080)))
attempt("small", lambda: os.posix_fallocate(os.open("/tmp/a", os.O_CREAT|os.O_RDWR), 0, 700000))
attempt("large", lambda: os.posix_fallocate(os.open("/tmp/b", os.O_CREAT|os.O_RDWR), 0, 700000))
for name in "/sys/devices/system/cpu", "/sys/class", "/sys/devices/virtual", "/dev/pts", "/var/log":
    attempt(name, lambda: os.listdir(name))
attempt("/run", lambda: open("/run/x", "w"))
attempt("/proc/1", lambda: os.listdir("/proc/1"))
print("absent", libc.syscall(309, 0, 0, 0), errno.errorcode[ctypes.get_errno()]) # getcpu on amd64
print("parent", os.getppid(), "unshare", libc.unshare(0x10000000))
print("limits", *[resource.getrlimit(r)[1] for r in (resource.RLIMIT_CPU, resource.RLIMIT_NOFILE, resource.RLIMIT_FSIZE)])
print("env", *[os.environ.get(name) for name in ("REGION", "UNITS", "PATH")], flush=True)
if os.fork() == 0:
    os.sync()
    os._exit(0)
print("sync", os.WTERMSIG(os.wait()[1]))
`
	// Each of the unit's own settings would open something.
	settings := "RemainAfterExit=yes\nEnvironment=UNITS=leak\nBindPaths=/var/log\nSystemCallFilter=@known\nRestrictAddressFamilies=AF_NETLINK\nLimitNOFILE=5000\n"
	policy := strings.Replace(everySetting, `"10s"`, `"50s"`, 1)
	s := testenv.NewService(t, oneshot+settings, mustBuild(t, testenv.Dir(t), policy, running("python3", "-Sc", script)), nil)
	output, err := s.Start()
	check(t, err)
	wantLines(t, output, "priority EPERM", "mkdir EXDEV", "netlink EAFNOSUPPORT", "listen ok", "small ok", "large ENOSPC",
		"/sys/devices/system/cpu ok", "/sys/class EACCES", "/sys/devices/virtual ENOENT", "/dev/pts EACCES", "/var/log ENOENT", "/run EROFS", "/proc/1 ENOENT",
		"absent -1 ENOSYS", "parent -1 unshare -1", "limits 50 99 1048576", "env north None /usr/bin:/bin", "sync 31")
	for name, want := range map[string]string{"MemoryMax": "67108864", "MemorySwapMax": "0", "TasksMax": "50", "CPUQuotaPerSecUSec": "1.255000s", "RuntimeMaxUSec": "1min"} {
		if got := s.Property(name); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func listen(t *testing.T) (port int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().(*net.TCPAddr).Port
}

func TestManagerClosesTheNetwork(t *testing.T) {
	testenv.RequireGuestManager(t)
	port := listen(t)
	options := running("bash", "-c", fmt.Sprintf("true 3<>/dev/tcp/127.0.0.1/%d && echo reached || echo refused", port))
	options.AcceptGaps = []string{"host-network"}
	for policy, want := range map[string]string{"": "refused", fmt.Sprintf("loopback_ports = [%d]", port): "reached"} {
		wantLines(t, runOnce(t, "PrivateNetwork=no\nNetworkNamespacePath=/proc/1/ns/net\n", mustBuild(t, testenv.Dir(t), policy, options)), want)
	}
}

func TestManagerHidesFilesWhenRunIsGranted(t *testing.T) {
	testenv.RequireGuestManager(t)
	options := running("sh", "-c", "for f in /etc/hostname /etc/fstab /run/systemd/*root*/etc/fstab; do true <$f && echo $f; done; true")
	options.AcceptGaps = []string{"host-sockets"}
	check(t, exec.Command("touch", "/etc/fstab").Run())
	for _, grants := range []string{`["/etc", "/run"]`, `["/"]`} {
		dropIn := mustBuild(t, testenv.Dir(t), "read_only = "+grants+"\n"+`deny = ["/etc/fstab"]`, options)
		if got := runOnce(t, "", dropIn); got != "/etc/hostname\n" {
			t.Errorf("with %s it read %q", grants, got)
		}
	}
}

func TestManagerRefusesWhatWouldBeWeaker(t *testing.T) {
	testenv.RequireGuestManager(t)
	// The C library makes a thread with clone3, unless that fails with ENOSYS.
	dropIn := mustBuild(t, testenv.Dir(t), "", running("python3", "-Sc", "import _thread; _thread.start_new_thread(int, ()); print('started')"))
	wantLines(t, runOnce(t, "", dropIn), "started")
	for name, s := range map[string]testenv.Service{
		"a dynamic user": testenv.NewService(t, "Type=oneshot\nDynamicUser=yes\n", dropIn, nil),
		// A version before 252 skips this key, as any does one that it does not know.
		"an old version": testenv.NewService(t, oneshot, []byte(strings.Replace(string(dropIn), "AssertCredential", "AssertUnknown", 1)), nil),
	} {
		if output, err := s.Start(); err == nil || output != "" {
			t.Errorf("with %s: got %q, %v", name, output, err)
		}
	}

	unit := testenv.Dir(t) + "/app.service"
	check(t, os.WriteFile(unit, append(dropIn, "Type=oneshot\n"...), 0o644))
	script := "systemctl --user --runtime link " + unit + " && ! systemctl --user start app && systemctl --user show --property AssertResult app"
	output, _ := exec.Command("in-place", "user", script).CombinedOutput()
	if !strings.Contains(string(output), "Assertion failed") {
		t.Errorf("under a user's manager: %s", output)
	}
}

func TestManagerEndsACommandThatIsOutOfTime(t *testing.T) {
	testenv.RequireGuestManager(t)
	dropIn := mustBuild(t, testenv.Dir(t), `limits { wall_time = "3s" }`, running("sh", "-c", "trap '' TERM; sleep 600"))
	services := []testenv.Service{testenv.NewService(t, "User=nobody\n", dropIn, nil), testenv.NewService(t, oneshot, dropIn, nil)}
	for _, s := range services {
		_, _ = s.Start()
	}
	for _, s := range services {
		await(t, s, "ran out of time", func() bool { return s.Property("ActiveState") == "failed" && s.Property("Result") == "timeout" })
	}
}

func TestWrappedService(t *testing.T) {
	testenv.RequireGuestManager(t)
	check(t, exec.Command("install", testenv.Tool(t, "cordonc"), wrap.Binary).Run())
	dir, allowed, other := testenv.Dir(t), listen(t), listen(t)
	check(t, os.Mkdir(dir+"/data", 0o755))
	check(t, os.Chmod(dir+"/data", 0o777))
	options := running("python3", "-Suc", attempts+fmt.Sprintf(`
import signal, time
signal.signal(signal.SIGHUP, lambda *_: print("reloaded"))
signal.signal(signal.SIGTERM, lambda *_: os._exit(7))
attempt("file", lambda: open("file", "w"))
attempt("secret", lambda: open(".env", "w"))
attempt("allowed", lambda: socket.socket().connect(("127.0.0.1", %d)))
attempt("other", lambda: socket.socket().connect(("127.0.0.1", %d)))
print("env", *[os.environ.get(name) for name in ("TEXT", "REGION", "UNITS", "CORDONC_POLICY")])
print("activated", os.environ.get("LISTEN_PID") == str(os.getpid()), os.environ.get("LISTEN_FDS"))
client = socket.socket(fileno=3).accept()[0]
client.send(b"hello")
client.close()
time.sleep(600)
`, allowed, other))
	options.Wrap = true
	const text = `%n $HOME "\`
	policy := fmt.Sprintf(`
read_write     = ["data"]
working_dir    = "data"
deny           = ["**/.env"]
loopback_ports = [%d]
env            = { TEXT = %s }
pass_env       = ["REGION"]
limits { memory = "500MiB" }`, allowed, hcl(text))
	s := testenv.NewService(t, "User=nobody\nEnvironment=REGION=north UNITS=leak\n", mustBuild(t, dir, policy, options), nil)
	s.Install(".socket", "[Socket]\nListenStream=127.0.0.1:8099\n")
	check(t, exec.Command("systemctl", "start", s.Name+".socket").Run())

	client, err := net.Dial("tcp", "127.0.0.1:8099")
	check(t, err)
	defer client.Close()
	await(t, s, "started", func() bool { return strings.Contains(s.Output(), "activated") })
	check(t, client.SetDeadline(time.Now().Add(time.Minute)))
	if reply, err := io.ReadAll(client); string(reply) != "hello" {
		t.Fatalf("got %q, %v\n%s%s", reply, err, s.Output(), s.Log())
	}
	check(t, exec.Command("kill", "-HUP", s.Property("MainPID")).Run())
	await(t, s, "got the signal", func() bool { return strings.Contains(s.Output(), "reloaded") })
	check(t, exec.Command("systemctl", "stop", s.Name).Run())
	if status := s.Property("ExecMainStatus"); status != "7" {
		t.Errorf("the status is %s, want 7\n%s", status, s.Log())
	}
	wantLines(t, s.Output(), "file ok", "secret EACCES", "allowed ok", "other ECONNREFUSED", "env "+text+" north None None", "activated True 1")
}
