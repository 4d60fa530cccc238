package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// suiteResult is how one test of an outside suite ended, and what it said.
type suiteResult struct{ Outcome, Output string }

// compareSuite runs a suite in a plain sandbox and in each supervised one, and wants the same outcome of every test.
// The network stays closed, so a suite has only the sandbox's own loopback.
func compareSuite(t *testing.T, tools []string, run func(p project, flags string) map[string]suiteResult) {
	eachProject(t, tools, func(p project) {
		under := func(s supervision) map[string]suiteResult {
			// Temporary files go in the project, since that is where names are judged.
			p := p.in(s.name)
			p.files("tmp/", "")
			return run(p, p.policyFor(s, "")+" --env TMPDIR="+p.path(s.name+"/tmp"))
		}
		plain, tally := under(unsupervised), map[string]int{}
		for _, result := range plain {
			tally[result.Outcome]++
		}
		if p.Log(tally); tally["pass"] == 0 {
			p.Fatalf("nothing passed in the plain sandbox: %v", plain)
		}
		for _, s := range supervisions {
			got := under(s)
			all := maps.Clone(plain)
			maps.Copy(all, got)
			for _, name := range slices.Sorted(maps.Keys(all)) {
				if got[name].Outcome != plain[name].Outcome {
					p.Errorf("%s: %s is %q, and %q in a plain sandbox\n%s%s", s.name, name, got[name].Outcome, plain[name].Outcome, got[name].Output, plain[name].Output)
				}
			}
		}
	})
}

// pythonRunner runs a module's tests, and saves their results. Python's own runner loses them all if a class fails to set up.
const pythonRunner = `
import faulthandler, json, sys, unittest
from test import support

faulthandler.dump_traceback_later(300, exit=True)
# No test that needs the Internet or much room, and none of a virtual machine, whose sockets are in no network namespace.
support.use_resources, support.verbose = [], 0
loader = unittest.TestLoader()
names = loader.getTestCaseNames
loader.getTestCaseNames = lambda case: [] if "VSOCK" in case.__name__ else names(case)

results = {}
class Result(unittest.TestResult):
    def addSuccess(self, test):
        results[test.id()] = {"Outcome": "pass"}

result = Result()
loader.loadTestsFromName(sys.argv[1]).run(result)
for outcome, tests in ("skip", result.skipped), ("fail", result.failures + result.errors):
    results.update({test.id(): {"Outcome": outcome, "Output": text} for test, text in tests})
with open("results.json", "w") as file:
    json.dump(results, file)
`

func TestSuiteOfPython(t *testing.T) {
	testenv.SkipUnlessSuites(t)
	for _, module := range strings.Fields(`socket subprocess os posix fileio file shutil tempfile pathlib fcntl pty openpty
		glob stat posixpath mmap select popen filecmp`) {
		t.Run(module, func(t *testing.T) {
			compareSuite(t, []string{"/usr/bin/python3"}, func(p project, flags string) map[string]suiteResult {
				output, err := p.sandboxed(flags, "/usr/bin/python3 -c '"+pythonRunner+"' test.test_"+module).CombinedOutput()
				if err != nil {
					p.Fatalf("%s: %v\n%s", p.cwd, err, output)
				}
				var results map[string]suiteResult
				p.must(json.Unmarshal([]byte(p.outside("cat results.json")), &results))
				return results
			})
		})
	}
}

func TestSuiteOfGo(t *testing.T) {
	testenv.SkipUnlessSuites(t)
	built := testenv.Dir(t)
	// The tests read their own sources, and those of the directories around them.
	build := exec.Command("sh", "-ec", `src=$(go env GOROOT)/src; cp -rL "$src/os" "$src/io" .; chmod -R u+w .; go test -c -o os/os.test os`)
	build.Dir = built
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	compareSuite(t, nil, func(p project, flags string) map[string]suiteResult {
		p.outside("cp -r " + built + "/* .")
		output, _ := p.sandboxed(flags, "cd os; ./os.test -test.v=test2json -test.timeout 5m").CombinedOutput()
		convert := exec.Command("go", "tool", "test2json")
		convert.Stdin = bytes.NewReader(output)
		results := map[string]suiteResult{}
		for events := json.NewDecoder(strings.NewReader(p.output(convert))); events.More(); {
			var event struct{ Action, Test, Output string }
			p.must(events.Decode(&event))
			result := results[event.Test]
			if result.Output += event.Output; event.Action != "output" {
				result.Outcome = event.Action
			}
			results[event.Test] = result
		}
		return results
	})
}
