package run_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

// macSandbox resolves for macOS, with a sandbox-exec that confines nothing: it
// records its arguments in the returned file and executes the command.
func macSandbox(t *testing.T) (s *sandbox, record string) {
	t.Parallel()
	s = newSandbox(t, "", testenv.Caller())
	s.OS = host.Darwin
	tools := testenv.Dir(t)
	record = filepath.Join(tools, "arguments")
	s.write(filepath.Join(tools, "sandbox-exec"), "#!/bin/sh\nprintf '%s\\0' \"$@\" >"+record+"\nshift 3\nexec \"$@\"\n", 0o755)
	s.env = append(s.env, "PATH="+tools+":/usr/bin", "SECRET=hunter2")
	return s, record
}

func TestSeatbeltLaunch(t *testing.T) {
	s, record := macSandbox(t)
	s.Policy = s.Policy.WithEnv("MODE", "test")
	s.limit(func(l *policy.Limits) { l.OpenFiles.Value = 50 })
	const script = `echo $PWD $MODE $SECRET $(ulimit -n) $HOME $TMPDIR; mkdir -p ~/cache/a && chmod 555 ~/cache && exit 7`
	scratch := s.temp + "/cordonc-[A-Z0-9]+"
	s.expect(s.sh(script), 7, "^"+s.dir+" test 50 "+scratch+"/home "+scratch+"/tmp\n$")

	args := strings.Split(string(must(os.ReadFile(record))), "\x00")
	if len(args) != 7 || args[0] != "-p" || strings.Join(args[2:6], " ") != "-- /usr/bin/sh -c "+script {
		t.Fatalf("sandbox-exec got %q", args)
	}
	for _, want := range []string{"(deny default", `(subpath "` + s.dir + `")`, `(subpath "` + s.temp + "/cordonc-"} {
		if !strings.Contains(args[1], want) {
			t.Errorf("the profile lacks %s:\n%s", want, args[1])
		}
	}
	if left := must(os.ReadDir(s.temp)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestSeatbeltKeepsAGrantedHome(t *testing.T) {
	s, _ := macSandbox(t)
	s.env = append(s.env, "HOME="+s.dir)
	s.expect(s.sh("echo $HOME"), 0, "^"+s.dir+"\n$")
}

func TestSeatbeltFailures(t *testing.T) {
	s, _ := macSandbox(t)
	s.expect(s.command("no-such-program"), 127, "not found")
	s.expect(s.command(s.write(filepath.Join(testenv.Dir(t), "tool"), "#!/bin/sh\n", 0o755)), 126, "read_only")
	s.limit(func(l *policy.Limits) { l.WallTime.Value = 100 * time.Millisecond })
	s.expect(s.sh("sleep 600 & wait"), 124, "wall_time")
	s.limit(func(l *policy.Limits) { l.Memory.Value = 1 << 30 })
	s.expect(s.sh("echo ran"), 125, `WithAcceptGaps\("memory-limit"\)`)
}

func TestSeatbeltTerminal(t *testing.T) {
	s, record := macSandbox(t)
	c := s.shell()
	before := c.modes()
	// A shell cannot stop while it waits in vfork, so Ctrl-Z must not meet one.
	c.press("$RUN sh -c 'name=$(tty); echo $name; exec cat'\n")
	c.await("/dev/pts/")
	c.press("\x1a")
	c.await("Stopped")
	c.awaitPrompt(before)
	c.press("fg\n")
	c.awaitRaw()
	c.press("\x03")
	c.awaitPrompt(before)
	if profile := string(must(os.ReadFile(record))); !strings.Contains(profile, `(literal "/dev/pts/`) || strings.Contains(profile, `"`+c.terminal.Name()+`"`) {
		t.Errorf("the profile should name the command's terminal, and not the caller's:\n%s", profile)
	}
}

func TestSeatbeltDropsHiddenDirectoriesFromPath(t *testing.T) {
	s, record := macSandbox(t)
	hidden, partly := testenv.Dir(t), testenv.Dir(t)
	s.write(filepath.Join(hidden, "sh"), "", 0o755)
	check(os.Symlink("/usr/bin", filepath.Join(hidden, "link")))
	s.Policy = s.Policy.ReadOnly(s.write(filepath.Join(partly, "tool"), "", 0o755))
	kept := partly + ":" + s.dir + "/later:bin:/usr/bin"
	s.env = append(s.env, "PATH="+hidden+":"+hidden+"/link:"+kept+":"+filepath.Dir(record))
	s.expect(s.command("/bin/sh", "-c", "echo $PATH"), 0, "^"+kept+"\n$")
}

func TestSeatbeltScratchLeavesRoomForSockets(t *testing.T) {
	s, _ := macSandbox(t)
	long := filepath.Join(s.temp, strings.Repeat("x", 30))
	check(os.Mkdir(long, 0o700))
	s.env = append(s.env, "TMPDIR="+long)
	const script = `echo ${#TMPDIR}; touch "$TMPPREFIX" "$xcrun_db"; ls "$TMPDIR/.."`
	s.expect(s.sh(script), 0, "^33\nhome\ntmp\nxcrun_db\nzsh\n$")
}

// strace refuses the file as Seatbelt would, to a git that has it as the system's configuration.
func TestSeatbeltKeepsGitFromAHiddenSystemConfig(t *testing.T) {
	s, record := macSandbox(t)
	strace, git, prefix := testenv.Tool(t, "strace"), testenv.Tool(t, "git"), testenv.Dir(t)
	check(os.Mkdir(prefix+"/bin", 0o755))
	check(os.Mkdir(prefix+"/etc", 0o755))
	config := s.write(prefix+"/etc/gitconfig", "[user]\nname = Ada\n", 0o644)
	s.write(prefix+"/bin/git", "#!/bin/sh\nGIT_CONFIG_SYSTEM="+config+" exec "+git+` "$@"`, 0o755)
	s.env = append(s.env, "PATH="+prefix+"/bin:/usr/bin:"+filepath.Dir(record))
	s.Policy = s.Policy.ReadOnly(prefix + "/bin")
	refused := strace + " -o /dev/null -P " + config + " -e inject=%file:error=EPERM git config --default nobody user.name"
	s.expect(s.sh(refused), 0, "^nobody\n$")
	s.expect(s.sh("unset GIT_CONFIG_NOSYSTEM; "+refused), 128, "Operation not permitted")
	s.Policy = s.Policy.ReadOnly(config, "/etc")
	s.expect(s.sh("git config user.name"), 0, "^Ada\n$")
}
