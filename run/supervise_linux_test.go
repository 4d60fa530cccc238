package run_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		s.Policy = s.Policy.Deny("**/.env", s.dir+"/missing/secret").WithDenyWrite(s.dir + "/.git/hooks")
		s.Policy = s.Policy.WithAcceptGaps("denied-path-creation")
		s.expect(s.command(s.python("routes")...), 0, "^ok\n$")
		if found := s.named(".env"); found != nil {
			t.Errorf("the host has %q", found)
		}

		s.AcceptGaps = []string{"denied-path-creation"}
		s.expect(s.sh("echo made >.env && cat .env"), 0, "^made\n$")
	})
}

func TestSupervisedCallsBehaveAsTheKernelsDo(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
		// The control shows that the program expects what the kernel does.
		s.expect(s.command(s.python("faithful", "plain")...), 0, "^ok\n$")
		s.Policy = s.Policy.Deny("**/.env")
		s.expect(s.command(s.python("faithful", "supervised")...), 0, "^ok\n$")
	})
}

func TestRacesMakeNoDeniedName(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		s.Policy = s.Policy.Deny("**/.env", s.dir+"/guarded/key")
		s.expect(s.command(s.python("races")...), 0, "^ok\n$")
		if found := s.named(".env"); found != nil || slices.Contains(s.named("key"), "guarded/key") {
			t.Errorf("the host has %q and %q", found, s.named("key"))
		}
	})
}

func TestProtectionsCannotBeShed(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *sandbox) {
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

func TestHostChangesEndTheRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ change, want string }{
		"replaced":          {"echo new >tmp; mv tmp a/.env", "a/.env was removed, renamed or replaced outside"},
		"renamed":           {"mv a/.env a/.env~", "the command could have read it"},
		"parent renamed":    {"mv a b", "/a was removed"},
		"carve-out removed": {"rm frozen", "the command could have changed it"},
		"new match":         {"echo new >old/.env", "old/.env was made outside the sandbox, and deny covers it"},
		"in a new tree":     {"mkdir -p x/y; echo new >x/y/.env", "x/y/.env was made outside"},
		"harmless":          {"echo more >>a/.env; touch a/b old/.envy; mv old older", ""},
	} {
		t.Run(name, func(t *testing.T) {
			testenv.Tool(t, "bwrap")
			s := newSandbox(t, run.Bwrap, testenv.User{UID: os.Geteuid(), GID: os.Getegid()})
			s.prepare("mkdir a old; touch a/.env frozen")
			s.Policy = s.Policy.ReadOnly(s.dir + "/frozen")
			if name != "carve-out removed" {
				s.Policy = s.Policy.Deny("**/.env")
			}
			cmd := s.sh("echo ready; read line; echo survived")
			output, input := s.start(cmd)
			output.await("ready")
			s.prepare(c.change)
			status := run.StatusFailure
			if c.want == "" {
				must(io.WriteString(input, "go\n"))
				c.want, status = "survived", 0
			}
			output.await(c.want)
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != status {
				t.Errorf("got status %d, want %d: %s", cmd.ProcessState.ExitCode(), status, output)
			}
		})
	}
}

func TestRenamesAreNotTakenForTheHosts(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	s := newSandbox(t, run.Bwrap, testenv.User{UID: os.Geteuid(), GID: os.Getegid()})
	s.prepare("mkdir -p real/hidden real/plain; touch real/hidden/.env")
	s.Policy = s.Policy.Deny("**/.env")
	output, _ := s.start(s.command(append([]string{"sh", "-c", `"$@"; read line`, "sh"}, s.python("stale")...)...))
	output.await("ok\n")
	// The directories that the links led to are still watched, under their own names.
	s.prepare("touch real/plain/.env")
	output.await("real/plain/.env was made outside")
}

func TestSupervisedCallsHaveTheCommandsGroups(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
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
