package run_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// python runs a program of testdata/supervise, which prints "ok" last unless an assertion fails.
func (s *sandbox) python(name string, args ...string) []string {
	testenv.Tool(s.t, "/usr/bin/python3")
	text := must(os.ReadFile("testdata/supervise/prelude.py"))
	text = append(text, must(os.ReadFile("testdata/supervise/"+name+".py"))...)
	return append([]string{"/usr/bin/python3", "-IS", "-c", string(text) + "\nprint('ok')"}, args...)
}

// routes tries every way to make a name. A container's overlayfs has no O_TMPFILE before Linux 6.10.
func (s *sandbox) routes() []string {
	unnamed, err := os.OpenFile(s.dir, unix.O_TMPFILE|os.O_WRONLY, 0o600)
	if err != nil {
		return s.python("routes")
	}
	check(unnamed.Close())
	return s.python("routes", "unnamed-files")
}

// prepare runs a script outside the sandbox, as its user.
func (s *sandbox) prepare(script string) {
	s.t.Helper()
	s.expect(s.outside("sh", "-ec", script), 0, "^$")
}

// named returns the files under the sandbox's directory that have one of the names.
func (s *sandbox) named(names ...string) (found []string) {
	check(filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, _ error) error {
		if slices.Contains(names, entry.Name()) {
			found = append(found, strings.TrimPrefix(path, s.dir+"/"))
		}
		return nil
	}))
	return found
}

func TestDeniedNamesCannotBeMade(t *testing.T) {
	if landlock := inner.KernelLandlock(); !landlock.SupportsSupervisor() {
		testenv.Unavailable(t, "%s", landlock.Lack("5.19"))
	}
	eachSupervisor(t, func(t *testing.T, s *sandbox) {
		s.Policy = s.Policy.Deny("**/.env", s.dir+"/missing/secret").WithDenyWrite(s.dir + "/.git/hooks")
		s.Policy = s.Policy.WithAcceptGaps("denied-path-creation")
		s.expect(s.command(s.routes()...), 0, "^ok\n$")
		if found := s.named(".env"); found != nil {
			t.Errorf("the host has %q", found)
		}

		s.AcceptGaps = []string{"denied-path-creation"}
		s.expect(s.sh("echo made >.env && cat .env"), 0, "^made\n$")
	})
}

func TestSupervisedCallsBehaveAsTheKernelsDo(t *testing.T) {
	eachSupervisor(t, func(_ *testing.T, s *sandbox) {
		// The control shows that the program expects what the kernel does.
		s.expect(s.command(s.python("faithful", "plain")...), 0, "^ok\n$")
		s.Policy = s.Policy.Deny("**/.env")
		s.expect(s.command(s.python("faithful", "supervised")...), 0, "^ok\n$")
	})
}

func TestRacesMakeNoDeniedName(t *testing.T) {
	eachBackend(t, func(t *testing.T, s *sandbox) {
		s.Policy = s.Policy.Deny("**/.env", s.dir+"/guarded/key")
		s.expect(s.command(s.python("races")...), 0, "^ok\n$")
		if found := s.named(".env"); found != nil || slices.Contains(s.named("key"), "guarded/key") {
			t.Errorf("the host has %q and %q", found, s.named("key"))
		}
	})
}

func TestProtectionsCannotBeShed(t *testing.T) {
	eachSupervisor(t, func(_ *testing.T, s *sandbox) {
		s.prepare("mkdir -p a real other/work; echo secret >a/.env; echo secret >real/file; ln -s real/file .env; ln -s real plain")
		s.Policy = policy.New().ReadWrite(s.dir).StartIn(s.dir).Deny("**/.env")
		for _, attempt := range []string{"mv a/.env b", "ln a/.env b", "rm a/.env", "rm .env", "mv .env b", "mv -T plain .env", "mv real b"} {
			s.expect(s.sh(attempt), 1, ".")
		}
		s.expect(s.sh("touch x && rm x plain && cat a/.env .env"), 1, "^(cat: [^\n]*denied\n){2}$")

		// Here the way to the grant lies in the private /tmp.
		s.Policy = policy.New().ReadWrite(s.dir + "/other/work").Deny("**/.env")
		s.expect(s.sh("mv "+s.dir+"/other /tmp/moved; touch /tmp/moved/work/.env"), 1, "busy")
	})
}

func TestHostChangesEndOnlyARunThatRestsOnMounts(t *testing.T) {
	t.Parallel()
	const replace, writable = "echo new >tmp; mv tmp a/.env", "rm frozen; touch frozen"
	for name, c := range map[string]struct{ gap, change, want string }{
		"supervised":            {"", replace + "; mv a b; mkdir a; echo new >a/.env; " + writable, ""},
		"replaced":              {"late-match", replace, "a/.env was removed, renamed or replaced outside"},
		"renamed":               {"late-match", "mv a/.env a/.env~", "the command could have read it"},
		"parent renamed":        {"late-match", "mv a b", "/a was removed"},
		"writes stay judged":    {"late-match", writable, ""},
		"harmless":              {"late-match", "echo more >>a/.env; touch a/b old/.env; mv old older", ""},
		"unsupervised":          {"denied-path-creation", replace, "a/.env was removed"},
		"unsupervised, written": {"denied-path-creation", writable, "the command could have changed it"},
		"scratch space":         {"late-match", "rmdir scratch", "scratch was removed"},
		"scratch space, judged": {"", "rmdir scratch; mkdir scratch; echo new >scratch/file", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := callersSandbox(t)
			s.prepare("mkdir a old scratch; touch a/.env frozen")
			s.Policy, s.AcceptGaps = s.Policy.ReadOnly(s.dir+"/frozen").Tmpfs(s.dir+"/scratch").Deny("**/.env"), strings.Fields(c.gap)
			cmd := s.sh("echo ready; read line; cat a/.env || cat scratch/file || echo >frozen || touch .env || echo protected")
			output, input := s.start(cmd)
			output.await("ready")
			s.prepare(c.change)
			status := run.StatusFailure
			if c.want == "" {
				must(io.WriteString(input, "go\n"))
				c.want, status = "protected", 0
			}
			output.await(c.want)
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != status {
				t.Errorf("got status %d, want %d: %s", cmd.ProcessState.ExitCode(), status, output)
			}
		})
	}
}

func TestDeniedDirectoryKeepsItsMount(t *testing.T) {
	eachSupervisor(t, func(_ *testing.T, s *sandbox) {
		s.prepare("mkdir keys; touch keys/id")
		s.expect(s.sh("test -e keys/id"), 0, "^$")
		s.Policy = s.Policy.Deny(s.dir + "/keys")
		s.expect(s.sh("test -e keys/id"), 1, "^$")
	})
}

func TestSupervisedCallsHaveTheCommandsGroups(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *sandbox) {
		if s.user.UID != 0 {
			return // only root can choose its groups
		}
		s.prepare("mkdir -m 070 ours; chown 1:4321 ours")
		s.Policy = s.Policy.Deny("**/.env")
		cmd := s.outside(testenv.Tool(t, "setpriv"), "--regid", "4320", "--groups", "4321", runnerBinary,
			"sh", "-c", "touch ours/made && test $(id -g) = $(stat -c %g ours/made) && ls ours")
		s.expect(cmd, 0, "^made\n$")
	})
}

// A small tree is searched for pipes, and a large one has the supervisor.
func TestReadOnlyPipeUnderScratchSpace(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		const write, filters = "echo x 1<>pipe", "grep Seccomp_filters /proc/self/status"
		s.prepare("mkfifo pipe")
		s.expect(s.sh(write), 0, "^$")
		plain := string(must(s.sh(filters).Output()))
		s.Policy = policy.New().ReadOnly(s.dir).StartIn(s.dir)
		s.expect(s.sh(filters+"; "+write), 2, "^"+plain+".*pipe")
		s.prepare("mkdir $(seq 100)")
		s.expect(s.sh(write), 2, "pipe")
		if string(must(s.sh(filters).Output())) == plain && inner.KernelLandlock().RestrictsSockets() { // or both have one
			t.Error("the large tree has no supervisor")
		}
	})
}
