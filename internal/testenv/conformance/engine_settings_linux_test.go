package conformance

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/testenv"
)

// deployment is a directory with a policy, which the cordonc on PATH builds for the engine.
type deployment struct {
	rig
	dir string
}

// newDeployment takes the name of each file, and then its text.
func newDeployment(t *testing.T, files ...string) deployment {
	needEngine(t)
	d := deployment{rig{T: t}, testenv.Dir(t)}
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(d.dir, files[i])
		d.check(os.MkdirAll(filepath.Dir(name), 0o755))
		d.check(os.WriteFile(name, []byte(files[i+1]), 0o644))
	}
	return d
}

func (d deployment) build(args ...string) *exec.Cmd {
	d.Helper()
	format := lists.Either(*engine == "compose", "compose", "script")
	build := exec.Command("cordonc", append([]string{"build", "policy.hcl", "--target", "docker", "--format", format, "-o", outputName()}, args...)...)
	build.Dir = d.dir
	if output, err := build.CombinedOutput(); err != nil {
		d.Fatalf("%v: %s", err, output)
	}
	return startContainer(d.dir)
}

func (d deployment) expect(cmd *exec.Cmd, status int, want ...string) {
	d.Helper()
	output, _ := cmd.CombinedOutput()
	d.compare(cmd, string(output), status, want...)
}

func (d deployment) compare(cmd *exec.Cmd, output string, status int, want ...string) {
	d.Helper()
	var missing []string
	for _, text := range want {
		if !strings.Contains(output, text) {
			missing = append(missing, text)
		}
	}
	if len(missing) > 0 || cmd.ProcessState.ExitCode() != status {
		d.Errorf("%v, want %d, and the output lacks %q:\n%s", cmd.ProcessState, status, missing, output)
	}
}

// stopWhenReady calls meanwhile once the command prints "ready", and then sends SIGTERM to the engine's client.
func (d deployment) stopWhenReady(cmd *exec.Cmd, meanwhile func(), status int, want ...string) {
	d.Helper()
	pipe, err := cmd.StdoutPipe()
	d.check(err)
	cmd.Stderr = cmd.Stdout
	d.check(cmd.Start())
	var output strings.Builder
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if output.WriteString(lines.Text() + "\n"); lines.Text() == "ready" {
			meanwhile()
			d.check(cmd.Process.Signal(syscall.SIGTERM))
		}
	}
	_ = cmd.Wait()
	d.compare(cmd, output.String(), status, want...)
}

// try is a shell function that says whether a line succeeds.
const try = `try() { if (eval "$1") >/dev/null 2>&1; then echo "can $1"; else echo "cannot $1"; fi; }; `

func TestContainerHoldsItsSettings(t *testing.T) {
	const hostile = "a,readonly=false \"b\" 'c' $1 $(d) `e` %s \\ #\nf"
	quoted := strings.ReplaceAll(strconv.Quote(hostile), "${", "$${")
	d := newDeployment(t, hostile+"/file", "shown", hostile+"/key", "dummy secret", "ro/below/file", "",
		"client/config.json", `{"proxies": {"default": {"httpProxy": "http://dummy:secret@proxy.invalid"}}}`,
		"policy.hcl", fmt.Sprintf(`
			read_write  = ["."]
			read_only   = ["ro"]
			deny        = ["${%[1]s}/key"]
			working_dir = %[1]s
			env         = { TEXT = %[1]s }
			pass_env    = ["PASSED"]
			limits {
			  memory     = "64MiB"
			  processes  = 50
			  open_files = 100
			  file_size  = "1MiB"
			}
			syscalls { deny = ["mkdir", "mkdirat"] }`, quoted))
	if below := d.dir + "/ro/below"; os.Geteuid() == 0 {
		d.check(syscall.Mount("tmpfs", below, "tmpfs", 0, ""))
		t.Cleanup(func() { _ = syscall.Unmount(below, 0) })
	}
	cmd := d.build("--image", testImage, "--", "sh", "-c", try+`
		echo "<$0> <$TEXT> <${PWD##*/}> <$PASSED> <$WITHHELD$http_proxy$HTTP_PROXY>"
		for line in 'cat file' 'touch new' 'cat key' 'echo >key' 'touch ../ro/below/new' 'touch /new' 'touch /tmp/new ~/new /dev/shm/new' \
			'cat /tmp/of-the-image' 'mkdir /tmp/dir' 'cp /bin/busybox /tmp/true; /tmp/true' 'echo >>../start.sh' 'echo >>../policy.hcl'; do try "$line"; done
		grep -E 'CapBnd|NoNewPrivs' /proc/self/status
		echo limits $(cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory.swap.max /sys/fs/cgroup/pids.max) $(ulimit -n) $(ulimit -f)
		echo "devices <$(ls /sys/class/net)>"
		echo ready; exec sleep 600`, hostile)
	cmd.Env = append(cmd.Env, "PASSED="+hostile, "WITHHELD=dummy", "http_proxy=http://proxy.invalid", "DOCKER_CONFIG="+d.dir+"/client")
	d.stopWhenReady(cmd, func() {}, 128+int(syscall.SIGTERM), strings.Repeat("<"+hostile+"> ", 4)+"<>",
		"can cat file", "can touch new", "cannot cat key", "cannot echo >key", "cannot touch ../ro/below/new", "cannot touch /new", "can touch /tmp/new",
		"cannot cat /tmp/of-the-image", "cannot mkdir", "can cp", "cannot echo >>../policy.hcl", lists.Either(*engine == "compose", "", "cannot echo >>../start.sh"),
		"CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "limits 67108864 0 50 100 2048", "devices <lo>")
	if info, err := os.Stat(filepath.Join(d.dir, hostile, "new")); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		t.Errorf("the command's file is not the caller's: %v", err)
	}
}

func TestContainerCreatesNothingUnasked(t *testing.T) {
	d := newDeployment(t, "gone/file", "", "policy.hcl", `read_write = ["gone"]`)
	cmd := d.build("--image", testImage, "--", "true")
	d.check(os.RemoveAll(d.dir + "/gone"))
	d.expect(cmd, lists.Either(*engine == "compose", 1, 125), d.dir+"/gone")
	if _, err := os.Stat(d.dir + "/gone"); err == nil {
		t.Error("the engine created the source of a bind")
	}

	d = newDeployment(t, "policy.hcl", "")
	switch cmd := d.build("--image", imageWithVolume, "--", "sh", "-c", try+"try 'touch /volume/new'"); *engine {
	case "docker":
		d.expect(cmd, 125, "VOLUME at /volume")
	case "podman":
		d.expect(cmd, 0, "cannot touch")
		refused, _ := exec.Command("podman", "create", "--tmpfs", "/tmp:nomand", testImage).CombinedOutput()
		if !strings.Contains(string(refused), "unknown mount option") {
			t.Errorf("Podman takes a Compose file's tmpfs: %s", refused)
		}
	}
}

// serve returns the port of a server that a container reaches through its bridge.
func (d deployment) serve() int {
	listener, err := net.Listen("tcp", ":0")
	d.check(err)
	d.Cleanup(func() { listener.Close() })
	go func() { _ = http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestContainerWrapsItsCommand(t *testing.T) {
	d := newDeployment(t, "work/old.pem", "dummy secret", "work/index.html", "served")
	// An image would have its own copy.
	text := fmt.Sprintf(`
		mount "/usr/local/bin/cordonc" { from = %q }
		read_write  = ["work"]
		working_dir = "work"
		deny        = ["work/*.pem"]
		`, testenv.Tool(t, "cordonc"))
	lines, meanwhile := `try 'cat index.html'; try 'cat old.pem'; try 'touch new.pem'; echo "<$CORDONC_POLICY>"; `, func() {}
	want := []string{"can cat index.html", "cannot cat old.pem", "cannot touch new.pem", "<>", "stopping"}
	// The guests lack the programs that give rootless Podman a network.
	if *engine != "podman" {
		const gateway = "172.17.0.1"
		allowed, other := fmt.Sprint(gateway, ":", d.serve()), fmt.Sprint(gateway, ":", d.serve())
		text += fmt.Sprintf("allow_hosts = [%q]\npublish_ports = [8321]\n", allowed)
		lines += fmt.Sprintf(`try 'wget -O- http://%s'; try 'wget -O- http://%s'; try 'wget -Y off -O- http://%[2]s'; httpd -p 8321; `, allowed, other)
		want = append(want, "can wget -O- http://"+allowed, "cannot wget -O- http://"+other, "cannot wget -Y off")
		meanwhile = func() {
			var page []byte
			answer, err := http.Get("http://127.0.0.1:8321/")
			if err == nil {
				defer answer.Body.Close()
				page, err = io.ReadAll(answer.Body)
			}
			if string(page) != "served" {
				t.Errorf("the published port gave %q: %v", page, err)
			}
		}
	}
	if *engine == "podman" {
		// This ends Podman's namespace, so that the script starts as the first after a boot would.
		d.check(exec.Command("podman", "system", "migrate").Run())
	}
	d.check(os.WriteFile(d.dir+"/policy.hcl", []byte(text), 0o644))
	cmd := d.build("--image", testImage, "--wrap", "--", "sh", "-c", try+lines+`trap 'echo stopping; exit 7' TERM; echo ready; while :; do sleep 1; done`)
	d.stopWhenReady(cmd, meanwhile, 7, want...)
}
