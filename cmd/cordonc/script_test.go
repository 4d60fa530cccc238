package main

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cordonc/cordonc/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cordonc": main})
}

// TestScripts runs testdata/script. Each case has a home directory of its own in $HOME, and two more commands:
//
//	needs TOOL...         skips the case, or fails it in CI, unless the tools are installed
//	exits STATUS CMD...   is exec, for a command that must end with that status
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Values[testKey{}] = env.T()
			return os.MkdirAll(home, 0o755)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"needs": needs, "exits": exits},
	})
}

type testKey struct{}

func needs(ts *testscript.TestScript, _ bool, tools []string) {
	for _, tool := range tools {
		testenv.Tool(ts.Value(testKey{}).(testing.TB), tool)
	}
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := err.(interface{ ExitCode() int }); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
