package run_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// eachScope runs the test under a policy for which writes are judged, and one for which every open is.
func (s *sandbox) eachScope(test func(name string)) {
	plain := s.Policy
	s.Policy = plain.WithDenyWrite("**/.env")
	test("writes")
	s.Policy = plain.Deny("**/.env")
	test("opens")
}

func TestProgramsCannotTell(t *testing.T) {
	eachSupervisor(t, func(_ *testing.T, s *sandbox) {
		// The control shows that the program expects what the kernel does.
		s.expect(s.command(s.python("unnoticed", "plain")...), 0, "^ok\n$")
		s.eachScope(func(name string) { s.expect(s.command(s.python("unnoticed", name)...), 0, "^ok\n$") })
	})
}

func TestASupervisedScriptNeedsNoInterpreterLine(t *testing.T) {
	s := oneSandbox(t)
	script := s.write("script", "echo $1 >file; cat file\n", 0o755)
	s.eachScope(func(name string) { s.expect(s.command(script, name), 0, "^"+name+"\n$") })
}

func TestTheSupervisorLendsNothing(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *sandbox) {
		input := s.write(testenv.Dir(t)+"/input", "input\n", 0o666)
		s.eachScope(func(string) {
			cmd, file := s.command(s.python("deputy")...), must(os.Open(input))
			defer file.Close()
			cmd.Stdin = file
			s.expect(cmd, 0, "^ok\n$")
		})
	})
}

func TestProtectionsOutliveTheirMounts(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *sandbox) {
		for _, mode := range []string{"hidden", "frozen"} {
			s.dir = testenv.Dir(t)
			s.prepare("mkdir vendor scratch; for f in secret frozen moved free target; do echo old >$f; done")
			s.Policy = policy.New().ReadWrite(s.dir).StartIn(s.dir).ReadOnly(s.dir+"/vendor").WithDenyWrite(s.dir+"/frozen", s.dir+"/secret", "**/*.lock")
			if mode == "hidden" {
				s.Policy = s.Policy.Deny("**/.env", s.dir+"/secret", s.dir+"/mov*").Tmpfs(s.dir+"/scratch").
					DenyExcept([]string{s.dir + "/keys"}, []string{s.dir + "/keys/public"})
			} else {
				s.Policy = s.Policy.ReadOnly(s.dir + "/scratch")
			}
			cmd := s.command(s.python("replaced", mode)...)
			output, input := s.start(cmd)
			output.await("ready")
			s.prepare(`rmdir vendor scratch; mkdir vendor scratch deep keys a b; mkfifo vendor/fifo; cp /bin/true keys/program; mv moved ` + s.temp + `
				for f in secret frozen vendor/file scratch/file deep/later.lock a/.env keys/key keys/public target; do echo new >new; mv new $f; done
				ln -s target via.lock; ln -s ../target b/.env`)
			must(io.WriteString(input, "\n"))
			if err := cmd.Wait(); err != nil || output.String() != "ready\nok\n" {
				t.Errorf("%s: %v: %s", mode, err, output)
			}
		}
	})
}

func TestAChrootDoesNotChangeNames(t *testing.T) {
	s := oneSandbox(t)
	s.prepare("mkdir jail; echo open >jail/file; echo secret >jail/key1")
	s.Policy = s.Policy.Deny(s.dir + "/jail/key*")
	for _, name := range []string{"unshare", "chroot"} {
		s.Policy.Syscalls.Rules = append(s.Policy.Syscalls.Rules, sysrule.Rule{Name: name, Action: sysrule.Allow})
	}
	s.expect(s.command(s.python("chroot")...), 0, "^ok\n$")
}

func TestTheProxyLeavesDescriptorsForFiles(t *testing.T) {
	s := oneSandbox(t)
	port := hostServer(t)
	s.Policy = s.Policy.Deny("**/.env").WithAllowHosts(fmt.Sprint("127.0.0.1:", port))
	s.expect(s.outside("sh", append([]string{"-c", `ulimit -n 1024; exec "$RUN" "$@"`, "sh"}, s.python("crowd", fmt.Sprint(port))...)...), 0, "^ok\n$")
}

func TestTwoSandboxesCannotRaceToAProtectedName(t *testing.T) {
	s := oneSandbox(t)
	s.prepare("mkdir x")
	s.Policy = s.Policy.WithDenyWrite(s.dir + "/site/hooks")
	var commands []*exec.Cmd
	var inputs []io.Writer
	var outputs []*transcript
	for _, role := range []string{"move", "fill"} {
		cmd := s.command(s.python("neighbours", role)...)
		output, input := s.start(cmd)
		output.await("ready")
		commands, inputs, outputs = append(commands, cmd), append(inputs, input), append(outputs, output)
	}
	for _, input := range inputs {
		must(io.WriteString(input, "\n"))
	}
	for i, cmd := range commands {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, outputs[i])
		}
	}
}
