package systemd_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/internal/testenv"
)

var builder cordonc.Builder

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build compiles a policy that lies in dir.
func build(t *testing.T, dir, text string, options cordonc.BuildOptions) (cordonc.Output, error) {
	t.Helper()
	file := dir + "/policy.hcl"
	check(t, os.WriteFile(file, []byte(text), 0o644))
	options.Target = compile.Systemd
	return builder.Build(t.Context(), cordonc.Source{Files: []string{file}}, options)
}

func mustBuild(t *testing.T, dir, text string, options cordonc.BuildOptions) []byte {
	t.Helper()
	output, err := build(t, dir, text, options)
	check(t, err)
	return output.Bytes
}

func running(command ...string) cordonc.BuildOptions { return cordonc.BuildOptions{Command: command} }

// hcl returns text as a string of the policy language.
func hcl(text string) string {
	quoted, _ := json.Marshal(text)
	return strings.NewReplacer("${", "$${", "%{", "%%{").Replace(string(quoted))
}

// oddNames mean something to systemd, unless they are escaped.
var oddNames = []string{"%n %%", "$1 $$", `a\n\:b`, "a:b:rbind", "-x", "+x", "#;", "漢字", "space ", `slash\`}

// oddTexts are for arguments and variables, which can hold more than paths can.
var oddTexts = append([]string{"", `q"'`, "$HOME", "${HOME}", ";", `\;`, "a\nExecStartPre=+/bin/false\n", "\r\t\x1b\x7f"}, oddNames...)

// oddPolicy uses each odd name for a grant, a mount, a tmpfs and a denied file, and each odd text for a variable.
func oddPolicy(t *testing.T, dir string) string {
	var text, grants, scratch, denied, env strings.Builder
	for _, name := range oddNames {
		check(t, os.MkdirAll(dir+"/"+name, 0o755))
		check(t, os.WriteFile(dir+"/"+name+"/file", []byte(name), 0o644))
		check(t, os.WriteFile(dir+"/"+name+"/"+name+`"'`, []byte("secret"), 0o644))
		fmt.Fprintf(&grants, "%s,", hcl(dir+"/"+name))
		if !strings.ContainsAny(name, `:\`) {
			fmt.Fprintf(&scratch, "%s,", hcl("/scratch/"+name))
		}
		fmt.Fprintf(&denied, "%s,", hcl(dir+"/"+name+"/"+name+`"'`))
		fmt.Fprintf(&text, "mount %s { from = %s }\n", hcl("/mounted/"+name), hcl(dir+"/"+name))
	}
	for i, value := range oddTexts {
		fmt.Fprintf(&env, "V%d = %s,", i, hcl(value))
	}
	return fmt.Sprintf("%sread_only = [%s]\ntmpfs = [%s]\ndeny = [%s]\nenv = {%s}\nworking_dir = %s\n", &text, &grants, &scratch, &denied, &env, hcl(dir+`/slash\`))
}

// analyze runs systemd-analyze on a service with the drop-in.
func analyze(t *testing.T, dropIn []byte, args ...string) string {
	t.Helper()
	unit := t.TempDir() + "/app.service"
	check(t, os.Mkdir(unit+".d", 0o755))
	check(t, os.WriteFile(unit, []byte("[Service]\nUser=daemon\nExecStart=/bin/true\n"), 0o644))
	check(t, os.WriteFile(unit+".d/cordonc.conf", dropIn, 0o644))
	output, err := exec.Command(testenv.Tool(t, "systemd-analyze"), append(args, unit)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

const everySetting = `
listen_ports = [8080]
devices      = ["/dev/zero"]
env          = { PATH = "/usr/bin:/bin" }
pass_env     = ["REGION"]
unset_env    = ["LC_*"]
accept_gaps  = ["host-network"]
limits {
  wall_time  = "1m"
  cpu_time   = "10s"
  cpus       = 1.255
  memory     = "64MiB"
  processes  = 50
  open_files = 99
  file_size  = "1MiB"
  tmpfs_size = "1MiB"
}
syscalls {
  deny = ["getpriority", "getppid"]
  call "mkdirat" {
    action = "deny"
    errno  = "EXDEV"
  }
  call "getcpu" {
    action = "deny"
    errno  = "ENOSYS"
  }
  call "sync" { action = "kill" }
  call "uname" { action = "log" }
  call "socket" {
    action = "deny"
    arg {
      index  = 0
      equals = "AF_NETLINK"
    }
  }
}
`

// verify succeeds even if it skips a line, so it must have nothing to say, except of calls that are newer than its libseccomp.
func TestSystemdParsesEveryLine(t *testing.T) {
	dir := testenv.Dir(t)
	dropIn := mustBuild(t, dir, oddPolicy(t, dir)+strings.Replace(everySetting, "env          = ", "# ", 1), running(append([]string{"/bin/echo"}, oddTexts...)...))
	newerCall := regexp.MustCompile(`Failed to parse system call, ignoring: \w+$|System call \w+ is not known, ignoring.$`)
	for line := range strings.Lines(analyze(t, dropIn, "verify")) {
		if line = strings.TrimSpace(line); !newerCall.MatchString(line) {
			t.Error(line)
		}
	}
}

func TestPatternsOfAnotherMachineStopTheStart(t *testing.T) {
	options := cordonc.BuildOptions{Host: cordonc.HostOptions{Portable: true}}
	dropIn := string(mustBuild(t, testenv.Dir(t), `read_only = ["."]`+"\n"+`deny = ["**/.env"]`, options))
	if !strings.Contains(dropIn, "\nBindReadOnlyPaths=/dev/null/unexpanded-deny:\"/unexpanded/") {
		t.Error(dropIn)
	}
}

func TestServiceExampleScoresUnderTwo(t *testing.T) {
	example, err := os.ReadFile("../../examples/service/policy.hcl")
	check(t, err)
	for _, wrap := range []bool{false, true} {
		options := cordonc.BuildOptions{Command: []string{"python3", "server.py"}, Wrap: wrap, AcceptGaps: []string{"host-network"}}
		report := analyze(t, mustBuild(t, testenv.Dir(t), string(example), options), "security", "--offline=true")
		found := regexp.MustCompile(`exposure level for app.service: ([0-9.]+)`).FindStringSubmatch(report)
		if found == nil {
			t.Fatal(report)
		}
		t.Logf("wrapped: %t, exposure: %s", wrap, found[1])
		if score, _ := strconv.ParseFloat(found[1], 64); score >= 2 {
			t.Error(report)
		}
	}
}

func TestRefusesWhatSystemdWouldSkip(t *testing.T) {
	for _, c := range []struct{ policy, program, want string }{
		{`read_only = ["."]` + "\n" + `deny = ["new*"]`, "true", "a unit cannot contain the path"},
		{`env = { "A-B" = "c" }`, "true", "would drop the variable"},
		{`env = { A = "\uFFFF" }`, "true", "would drop the variable"},
		{`tmpfs = ["/a:b"]`, "true", "because of the : in it"},
		{`mount "/it's" { from = "." }`, "true", "because of the ' in it"},
		{``, "+true", "cannot start a program"},
		{`publish_ports = [8080]`, "true", "only by giving the service the machine's whole network"},
		{`limits { output_size = "1MiB" }`, "true", "this limit is not enforced"},
		{`syscalls { deny = ["write"] }`, "true", "systemd"},
		{"syscalls {\n call \"socket\" {\n action = \"deny\"\n arg {\n index = 1\n equals = 2\n}\n}\n}", "true", "cannot filter socket"},
		{"syscalls {\n call \"ioctl\" {\n action = \"deny\"\n arg {\n index = 1\n equals = 21523\n}\n}\n}", "true", "cannot filter ioctl"},
	} {
		dir := testenv.Dir(t)
		check(t, os.WriteFile(filepath.Join(dir, "new\nline"), nil, 0o644))
		if _, err := build(t, dir, c.policy, running(c.program)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.policy, err, c.want)
		}
	}
}
