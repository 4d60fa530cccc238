package conformance

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/docker"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

var engine = flag.String("engine", "", "run the docker target's output with docker, podman or compose, as make test-vm does")

// The test images have busybox, and the settings that would make a container differ from its policy.
const (
	testImage       = "localhost/cordonc-test"
	imageWithVolume = "localhost/cordonc-test-volume"
)

func engineProgram() string { return lists.Either(*engine == "podman", "podman", "docker") }

var importImages = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("sh", "-ec", `
		! "$0" image inspect "$2" >/dev/null 2>&1 || exit 0
		root=$(mktemp -d) && trap 'rm -rf "$root"' EXIT && chmod 755 "$root" && cd "$root"
		mkdir -p bin tmp usr/local/bin && echo image >tmp/of-the-image
		cp "$(command -v busybox)" bin && cp --parents -L $(ldd bin/busybox | grep -o '/[^ ]*') .
		for name in $(bin/busybox --list); do [ -e "bin/$name" ] || ln -s busybox "bin/$name"; done
		tar -c . | "$0" import -c 'ENTRYPOINT ["/bin/false"]' -c 'USER 1234' -c 'ENV PATH=/bin' - "$1"
		tar -c . | "$0" import -c 'VOLUME /volume' -c 'ENV PATH=/bin' - "$2"`,
		engineProgram(), testImage, imageWithVolume).CombinedOutput()
})

func needEngine(t *testing.T) {
	if *engine == "" {
		t.Skip("make test-vm runs this, with -engine")
	}
	if output, err := importImages(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

// outputName is the file in a directory that startContainer starts.
func outputName() string { return lists.Either(*engine == "compose", "compose.yaml", "start.sh") }

func startContainer(dir string) *exec.Cmd {
	cmd := exec.Command("sh", outputName())
	if *engine == "compose" {
		cmd = exec.Command("docker-compose", "--project-name", "test", "--progress", "quiet", "run", "--rm", "-T", "--service-ports", "app")
	}
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CORDONC_ENGINE="+engineProgram())
	return cmd
}

// container writes the docker target's output in dir, and returns what starts it.
func (r rig) container(resolved *policy.Resolved, dir string, command []string) (*exec.Cmd, diag.List) {
	emit := lists.Either(*engine == "compose", docker.Compose, docker.Script)
	text, problems := emit(resolved, compile.Launch{Image: testImage, Command: command})
	r.check(errors.Join(errorsButGaps(problems), os.WriteFile(filepath.Join(dir, outputName()), text, 0o644)))
	if *engine == "compose" {
		profile := docker.ComposeProfile(text)
		r.check(os.WriteFile(filepath.Join(dir, profile.Name), profile.Bytes, 0o644))
	}
	return startContainer(dir), problems
}

func TestContainersAgreeWithDecide(t *testing.T) {
	needEngine(t)
	newRig(t, compile.Docker, testenv.Caller()).proveCases()
}
