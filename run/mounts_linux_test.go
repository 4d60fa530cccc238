package run_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// before puts a script ahead of the backend's program, so that it runs after all of the runner's checks.
func (s *sandbox) before(script string) {
	tool, tools := backendTool(s.t, s.Backend), testenv.Dir(s.t)
	s.write(tools+"/"+filepath.Base(tool), fmt.Sprintf("#!/bin/sh\n(%s)\nexec %s \"$@\"", script, tool), 0o755)
	s.env = append(s.env, "PATH="+tools+":/usr/bin:/bin")
}

func TestGrantThatBecomesALinkDuringTheStart(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		dir, other := testenv.Dir(t), testenv.Dir(t)
		check(os.Mkdir(dir+"/granted", 0o755))
		s.write(other+"/secret", "dummy", 0o644)
		s.Policy = s.Policy.ReadOnly(dir + "/granted")
		s.Policy.Grants = append(s.Policy.Grants, policy.Grant{Kind: policy.ReadOnly, Path: policy.Path{Text: dir + "/absent", Optional: true}})

		s.before(fmt.Sprintf("ln -s %s %s/absent", other, dir))
		s.expect(s.command("ls", dir), 0, "^granted\n$")
		check(os.Remove(dir + "/absent"))

		s.before(fmt.Sprintf("cd %s; mv granted moved; ln -s %s granted", dir, other))
		s.expect(s.command("cat", dir+"/granted/secret"), 125, "^error: .*/granted was not mounted as planned")
	})
}

// Landlock has no rule for a stream's file unless the stage makes one.
func TestOutputFileOpensAgain(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		s.expect(s.outside("sh", "-c", `$RUN sh -c 'echo again >/dev/stdout' >$0 && cat $0`, testenv.Dir(t)+"/log"), 0, "^again\n$")
	})
}

func TestEarlierOutputIsKeptFromTheCommand(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *sandbox) {
		const script = `echo earlier >$0; $RUN sh -c 'true >/dev/stdout; [ -f /dev/stdout ] || echo out; echo err >&2' >>$0 2>&1; cat $0`
		s.expect(s.outside("sh", "-c", script, testenv.Dir(t)+"/log"), 0, "^earlier\nout\nerr\n$")
	})
}

// A grant with pins is mounted twice. If the first mount went astray, the second would hide that.
func TestCoveredMountThatWentElsewhere(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	check(os.Mkdir(s.dir+"/a b", 0o755))
	check(os.Mkdir(s.dir+"/a b/c", 0o755))
	s.Policy = policy.New().ReadOnly(s.dir).ReadWrite(s.dir + "/a b").Deny(s.write("a b/c/secret", "dummy", 0o644))
	s.expect(s.sh("echo ran"), 0, "^ran\n$")

	tools := testenv.Dir(t)
	s.write(tools+"/bwrap", `#!/bin/bash
		args=("$@")
		for i in "${!args[@]}"; do [ "${args[i]}" != --bind ] || { args[i+2]=/elsewhere; break; }; done
		exec `+testenv.Tool(t, "bwrap")+` "${args[@]}"`, 0o755)
	s.env = append(s.env, "PATH="+tools+":/usr/bin:/bin")
	s.expect(s.sh("echo ran"), 125, "^error: .*/a b was not mounted as planned")
}

func TestAStandardDeviceCanBeDenied(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	s.Policy = s.Policy.Deny("/dev/zero")
	for _, s.Backend = range []run.Backend{run.Bwrap, run.Landlock} {
		s.expect(s.sh("head -c1 /dev/urandom | wc -c; head -c1 /dev/zero"), 1, "^1\n.*Permission denied\n$")
	}
}
