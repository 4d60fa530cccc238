package docker_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/docker"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/internal/wrap"
	"github.com/cordonc/cordonc/policy"
)

const hostile = "a,readonly=false \"b\" 'c' $1 $(d) `e` %s \\ #\nx-seccomp-profile: |"

func resolve(t *testing.T, p policy.Policy, files host.FS) *policy.Resolved {
	t.Helper()
	h := host.Host{OS: host.Linux, Arch: host.AMD64, Cwd: "/", UID: 1000, GID: 1000, Files: files}
	r, problems := policy.Resolve(p, h, policy.ResolveOptions{})
	check(t, problems.Err())
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(text string) diag.Name { return diag.Name{Text: text, At: diag.Label("test", text)} }

func TestComposeReadsWhatWasWritten(t *testing.T) {
	compose, dir := testenv.Prefix(t, "docker-compose")+"/bin/docker-compose", t.TempDir()
	p := policy.New().ReadOnly("/srv/" + hostile)
	p.Env, p.PassEnv = []policy.EnvVar{{Name: "TEXT", Value: hostile + " ${HOME} $HOME"}}, []diag.Name{written("PASSED")}
	p.ListenPorts, p.Limits.CPUs.Value = []policy.Port{{Number: 22}}, 1500
	launch := compile.Launch{Image: "app:1", Name: "no", Command: wrap.Command([]string{hostile, "yes"}), Wrapped: true}
	text, _ := docker.Compose(resolve(t, p, host.NewMemory("/srv/"+hostile+"/")), launch)
	check(t, os.WriteFile(dir+"/compose.yaml", text, 0o644))

	cmd := exec.Command(compose, "config", "--format", "json")
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{"HOME=" + dir, "PASSED=passed", "HTTP_PROXY=withheld"}, t.Output()
	output, err := cmd.Output()
	check(t, err)
	var read struct {
		Services map[string]struct {
			Entrypoint, Command []string
			SecurityOpt         []string `json:"security_opt"`
			Environment         map[string]string
			Volumes             []struct{ Source string }
			Ports               []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	// The output is itself a Compose file, so each "$" that is text is doubled.
	check(t, json.Unmarshal([]byte(strings.ReplaceAll(string(output), "$$", "$")), &read))
	s, profile := read.Services["no"], docker.ComposeProfile(text)
	got := slices.Concat(s.Entrypoint, s.Command, s.SecurityOpt,
		[]string{s.Environment["TEXT"], s.Environment["PASSED"], s.Environment["HTTP_PROXY"], s.Volumes[0].Source, s.Ports[0].HostIP})
	want := append(launch.Command, "no-new-privileges", "seccomp="+profile.Name, p.Env[0].Value, "passed", "", "/srv/"+hostile, "127.0.0.1")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	_, line, _ := strings.Cut(string(text), "#   ")
	line, _, _ = strings.Cut(line, "\n")
	extract := exec.Command("sh", "-c", line)
	extract.Dir = dir
	check(t, extract.Run())
	extracted, err := os.ReadFile(filepath.Join(dir, profile.Name))
	if err != nil || !json.Valid(profile.Bytes) || !slices.Equal(strings.Fields(string(extracted)), strings.Fields(string(profile.Bytes))) {
		t.Errorf("the file's comment does not extract its profile: %v", err)
	}
}

// fakeEngine answers as its variables say, and prints the arguments of run. make test-vm has the real ones.
const fakeEngine = `#!/bin/sh
case $1 in
--version) echo "$VERSION" ;;
info) echo "$INFO" ;;
image) echo "${VOLUME-}" ;;
run) printf '<%s>' "$@" ;;
esac`

func TestScriptAdaptsToTheEngineOrRefuses(t *testing.T) {
	testenv.Tool(t, "sh")
	local, err := host.Local()
	check(t, err)
	for name, c := range map[string]struct {
		env               []string
		script, gone      string
		args              []string
		want, wantMissing string
	}{
		"an old Docker":      {env: []string{"VERSION=Docker version 24.0.7, build 1"}, want: ",readonly,bind-nonrecursive>"},
		"a new Docker":       {want: ",readonly,bind-recursive=readonly,"},
		"a rootless Docker":  {env: []string{"INFO=[name=rootless] memory"}, want: "<--user><0:0>"},
		"Podman as docker":   {env: []string{"VERSION=podman version 5.4.2"}, want: ",notmpcopyup>"},
		"no cgroup":          {env: []string{"INFO=[name=rootless] pids"}, want: "no cgroup controller for memory"},
		"a volume":           {env: []string{"VOLUME=/var/lib/app"}, want: "VOLUME at /var/lib/app"},
		"a granted volume":   {env: []string{"VOLUME=/scratch/"}, want: "<run>"},
		"a pattern":          {env: []string{"APP_A=secret", "APP_KEY=1"}, want: "<--env><APP_A>", wantMissing: "APP_KEY"},
		"another command":    {args: []string{"other"}, want: "<--entrypoint=><app><" + strings.Join(wrap.Command([]string{"other"}), "><") + ">"},
		"a lost mount point": {gone: "rw/ro", want: "has gone", wantMissing: "<run>"},
		"a writable script":  {script: `rw/a,"b`, want: `/rw/a,""b",readonly>`},
		"a movable script":   {script: "rw/dir/start.sh", want: "could replace this script", wantMissing: "<run>"},
		"a read-only script": {script: "rw/ro/start.sh", want: "<run>", wantMissing: "start.sh"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testenv.Dir(t)
			check(t, exec.Command("mkdir", "-p", dir+"/rw/ro", dir+"/rw/dir").Run())
			p := policy.New().ReadWrite(dir + "/rw").ReadOnly(dir + "/rw/ro")
			p.Grants = append(p.Grants, policy.Grant{Kind: policy.Tmpfs, Path: policy.Path{Text: "/scratch"}})
			p.PassEnv, p.UnsetEnv, p.Limits.Memory.Value = []diag.Name{written("APP_*")}, []diag.Name{written("*_KEY")}, 1<<30
			text, _ := docker.Script(resolve(t, p, local.Files), compile.Launch{Image: "app", Command: wrap.Command([]string{"true"}), Wrapped: true})
			script := filepath.Join(dir, c.script)
			if c.script == "" {
				script += "/start.sh"
			}
			check(t, os.WriteFile(script, text, 0o644))
			check(t, os.WriteFile(dir+"/engine", []byte(fakeEngine), 0o755))
			if c.gone != "" {
				check(t, os.Remove(filepath.Join(dir, c.gone)))
			}
			cmd := exec.Command("sh", append([]string{script}, c.args...)...)
			cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "CORDONC_ENGINE=" + dir + "/engine", "VERSION=Docker version 29.0.0", "INFO=[] memory"}, c.env...)
			output, _ := cmd.CombinedOutput()
			if !strings.Contains(string(output), c.want) || c.wantMissing != "" && strings.Contains(string(output), c.wantMissing) {
				t.Errorf("want %q and no %q in:\n%s", c.want, c.wantMissing, output)
			}
		})
	}
}

func TestProblems(t *testing.T) {
	port := []policy.Port{{Number: 80}}
	for name, c := range map[string]struct {
		policy policy.Policy
		launch compile.Launch
		want   string
	}{
		"a port":               {policy.Policy{PublishPorts: port}, compile.Launch{Image: "app"}, "bridge-egress"},
		"a port for this host": {policy.Policy{ListenPorts: port}, compile.Launch{Image: "app"}, "listen-beyond-loopback"},
		"no image":             {policy.New(), compile.Launch{}, "needs an image"},
		"an option as image":   {policy.New(), compile.Launch{Image: "--privileged"}, "not the name of an image"},
		"a bad name":           {policy.New(), compile.Launch{Image: "app", Name: "a b"}, "not the name of a container"},
		"a colon":              {policy.New().ReadOnly("/srv").Deny("/srv/a:b"), compile.Launch{Image: "app"}, "colon"},
		"the root":             {policy.New().ReadOnly("/"), compile.Launch{Image: "app"}, "root is its image"},
	} {
		_, problems := docker.Script(resolve(t, c.policy, host.NewMemory("/srv/a:b/")), c.launch)
		if !slices.ContainsFunc(problems, func(d diag.Diagnostic) bool {
			return d.Level == diag.Error && strings.Contains(d.Code+d.Message, c.want)
		}) {
			t.Errorf("%s: no error says %q: %v", name, c.want, problems)
		}
	}
}
