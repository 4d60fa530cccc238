package vm

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	enabled = flag.Bool("vm", false, "boot the guests")
	places  = flag.String("place", "", "run only in these places, with commas between")
	only    = flag.String("tests", "", "run the tests that match this, in place of the usual ones")
	pkg     = flag.String("package", "", "run only the tests of the package in this directory")
	engines = flag.String("engine", "", "run only the docker target's tests under these engines, with commas between")
	script  = flag.String("script", "", "run this shell script, in place of the tests")
)

// patience is how long one guest may run.
const patience = 30 * time.Minute

const (
	runner      = "run"
	conformance = "internal/testenv/conformance"
	command     = "cmd/cordonc"
)

func tests(place, pkg, pattern string, flags ...string) step {
	return step{place: place, pkg: pkg, flags: append(flags, "-test.run="+pattern)}
}

// hostRow checks the row of docs/running.md's table of hosts that starts with the label.
func hostRow(place, label string) step { return tests(place, command, "CommonUses", "-host="+label) }

// runnerTests leaves out the pretended kernels, and the subtests that match skip. The guests share out
// the pairs of backend and user, because each takes minutes without KVM.
func runnerTests(skip string) step { return tests("root", runner, ".", "-test.skip=/abi|"+skip) }

// inEngine runs the docker target's output under an engine. Each start of a container takes seconds, so there are two steps.
func inEngine(place, engine string) []step {
	return []step{
		tests(place, conformance, "^TestContainersAgree", "-engine="+engine, "-cases=10"),
		tests(place, conformance, "^TestContainer[^s]", "-engine="+engine),
	}
}

var (
	agreement = tests("root", conformance, "(Sandboxes|Runs)Agree", "-cases=10")
	limits    = tests("user", runner, "MemoryLimit|ProcessLimit|Cgroup")
	pages     = tests("user", command, "^Test(Readme|RunningPage|AskPage)$")
	inDocker  = tests("docker", runner, "^TestLandlock/container")
	unitCases = tests("root", conformance, "SystemdAgrees", "-cases=20")
	units     = tests("root", "compile/systemd", ".")
	underCrun = tests("crun", runner, "(ExitStatus|NoPrivileges|HostSockets|DeniedNames|MemoryLimit|LeavesNothing)/oci")
)

var guests = []guest{
	// Debian 11's own bubblewrap and runc are too old. With Debian 12's, this is much like Ubuntu 22.04.
	{"5.10", "bookworm", "bullseye", "amd64", []step{
		hostRow("user", "Linux 5.10"), runnerTests("/bwrap/root"), agreement, limits,
	}},
	{"6.1", "bookworm", "bookworm", "amd64", slices.Concat(inEngine("user", "docker"), inEngine("user", "podman"), []step{
		hostRow("user", "Linux 6.1"), hostRow("docker", "Docker"), hostRow("podman", "Podman"),
		hostRow("docker-userns", "Container with user namespaces"), hostRow("podman-userns", "Container with user namespaces"),
		pages, runnerTests("/bwrap/root|/oci/unprivileged"), agreement, limits, underCrun, inDocker,
		unitCases, units,
		tests("user", conformance, "LiveTrees", "-cases=20"),
	})},
	{"6.12", "trixie", "trixie", "amd64", slices.Concat(inEngine("root", "docker"), inEngine("user", "compose"), inEngine("user", "podman"), []step{
		hostRow("user", "Linux 6.12"), hostRow("docker", "Docker"), hostRow("podman", "Podman"), hostRow("no-userns", "No user namespaces"),
		pages, runnerTests("/bwrap/unprivileged|/oci/root"), agreement, limits, underCrun, inDocker,
		unitCases, units,
		tests("crun", conformance, "SandboxesAgree/oci", "-cases=10"), {place: "user", script: "testdata/kube-play.sh"},
		{place: "root", script: "testdata/deploy.sh"},
		hostRow("listener", "Under a seccomp listener"), hostRow("yama3", "Yama at 3"),
	})},
	{"arm64", "bookworm", "bookworm", "arm64", []step{
		hostRow("root", "Linux 6.1"), tests("root", command, "^TestReadme$"), runnerTests("/bwrap/root|/oci"), agreement,
	}},
}

// chosenSteps applies the flags to a guest's usual steps.
func (g guest) chosenSteps() (steps []step) {
	chosenPlaces := strings.Split(cmp.Or(*places, "root"), ",")
	if *script == "" && *only == "" {
		return slices.DeleteFunc(slices.Clone(g.steps), func(s step) bool {
			hasEngine := func(engine string) bool { return slices.Contains(s.flags, "-engine="+engine) }
			return *engines != "" && !slices.ContainsFunc(strings.Split(*engines, ","), hasEngine) ||
				*places != "" && !slices.Contains(chosenPlaces, s.place) || *pkg != "" && s.pkg != filepath.Clean(*pkg)
		})
	}
	for _, place := range chosenPlaces {
		switch {
		case *script != "":
			steps = append(steps, step{place: place, script: *script})
		case *pkg != "":
			steps = append(steps, tests(place, filepath.Clean(*pkg), *only))
		default:
			steps = append(steps, tests(place, runner, *only), tests(place, conformance, *only, "-cases=10"), tests(place, command, *only))
		}
	}
	return steps
}

// results has a line for each guest, which comes last of all.
var results []string

func TestMain(m *testing.M) {
	m.Run()
	for _, line := range results {
		fmt.Println(line)
	}
}

func TestGuest(t *testing.T) {
	if !*enabled {
		t.Skip("make test-vm runs this")
	}
	jobs := t.TempDir()
	for _, g := range guests {
		t.Run(g.name, func(t *testing.T) {
			count := tally{}
			defer func(start time.Time) {
				verdict := map[bool]string{false: "ok", true: "FAIL"}[t.Failed()]
				results = append(results, fmt.Sprintf("%-4s  guest %-5s  %d passed, %d failed, %d skipped in %s",
					verdict, g.name, count["PASS"], count["FAIL"], count["SKIP"], time.Since(start).Round(time.Second)))
			}(time.Now())
			steps := g.chosenSteps()
			if len(steps) == 0 {
				t.Skip("none of its steps was chosen")
			}
			image, job := g.image(t), packJob(t, filepath.Join(jobs, g.arch), g.arch, steps)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			console := g.boot(ctx, t, image, job)
			awaitBoot(t, console)
			for _, s := range steps {
				follow(t, s, console, count)
			}
			if count["PASS"]+count["FAIL"]+count["SKIP"] == 0 {
				t.Error("no test ran")
			}
		})
	}
	if len(results) == 0 {
		t.Error("no guest has that name")
	}
}
