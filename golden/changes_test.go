package golden_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/golden"
	"github.com/cordonc/cordonc/policy"
)

// project is a directory of policies and their goldens.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T) project {
	p := project{t, t.TempDir()}
	p.write(".cordonc.hcl", "")
	return p
}

func (p project) write(name, text string) string {
	path := filepath.Join(p.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		p.Fatal(err)
	}
	return path
}

// compare returns the report, without the goldens that are current.
func (p project) compare() golden.Report {
	p.Helper()
	report := golden.Compare(p.Context(), []string{p.dir}, "")
	if len(report.Problems)+len(report.Failures) > 0 {
		p.Fatal(report.Problems, report.Failures)
	}
	report.Files = slices.DeleteFunc(report.Files, func(f golden.File) bool { return f.Status == golden.Current })
	return report
}

func (p project) update(report golden.Report) {
	for _, file := range report.Files {
		if err := file.Update(); err != nil {
			p.Fatal(err)
		}
	}
}

func isWider(report golden.Report) bool {
	return slices.ContainsFunc(report.Files, func(f golden.File) bool { return f.Wider })
}

// changedLines returns the lines that a reviewer would see added or removed.
func changedLines(report golden.Report) (lines []string) {
	for _, file := range report.Files {
		file.Status = golden.Changed
		for _, line := range strings.Split(file.Diff(), "\n")[2:] {
			if strings.IndexAny(line, "+-") == 0 {
				lines = append(lines, filepath.Base(file.Path)+" "+line)
			}
		}
	}
	return lines
}

func TestOneLineOfPolicyIsFewLinesOfGolden(t *testing.T) {
	t.Parallel()
	for _, base := range []string{"read_write = [\".\"]\n", "read_write = [\".\"]\nuse \"git\" {}\nuse \"node\" {}\nuse \"secrets\" {}\n"} {
		p := newProject(t)
		p.write("policy.hcl", base)
		p.update(p.compare())
		for line, wider := range map[string]bool{
			`allow_hosts = ["example.org"]`:                       true,
			`allow_network = true`:                                true,
			`listen_ports = [3000]`:                               true,
			`publish_ports = [3000]`:                              true,
			`private_hosts = ["git.example.org"]`:                 true,
			`read_only = ["/srv/data"]`:                           true,
			`platform "linux" { read_write = ["/srv/prod"] }`:     true,
			`platform "darwin" { read_write = ["/srv/prod"] }`:    true,
			`program "vi" { read_only = ["~/.vimrc"] }`:           true,
			`program "curl" { allow_hosts = ["example.org"] }`:    true,
			`pass_env = ["EDITOR"]`:                               true,
			`pass_env = ["MYAPP_*"]`:                              true,
			`syscalls { allow = ["perf_event_open"] }`:            true,
			`accept_gaps = ["pass-env"]`:                          true,
			`ask { within = ["/srv"] }`:                           true,
			`read_only = env("CI", "") == "true" ? ["/srv"] : []`: true,
			`deny = ["private"]`:                                  false,
			`deny = ["**/*.key"]`:                                 false,
			`deny_write = ["scripts"]`:                            false,
			`syscalls { deny = ["ptrace"] }`:                      false,
			`limits { memory = "1GiB" }`:                          false,
			`limits { open_files = 256 }`:                         false,
		} {
			p.write("policy.hcl", base+line)
			report := p.compare()
			lines := changedLines(report)
			t.Logf("%d lines: %s", len(lines), line)
			if len(lines) == 0 || len(lines) > 22 || isWider(report) != wider {
				t.Errorf("%s: wider is %v for %v, with %d lines:\n%s", line, isWider(report), report.Changes, len(lines), strings.Join(lines, "\n"))
			}
		}
	}
}

func TestOwnEntryComesBeforeTheBaselinesFiles(t *testing.T) {
	p := newProject(t)
	p.write("policy.hcl", "")
	p.update(p.compare())
	p.write("policy.hcl", `allow_hosts = ["example.org:443"]`)
	changes := p.compare().Changes
	if len(changes) < 2 || changes[0].String() != "can now connect to example.org:443" {
		t.Fatalf("the changes are %v", changes)
	}
	for _, change := range changes[1:] {
		if !strings.HasSuffix(change.String(), "; the baseline adds this") {
			t.Errorf("%q is not marked as the baseline's", change)
		}
	}
}

// TestSharedChangesShowOnce stores the goldens of a cordonc whose baseline or preset lacked a path.
func TestSharedChangesShowOnce(t *testing.T) {
	for _, path := range []string{"/etc/alternatives", ".volta", ".pyenv"} {
		p := newProject(t)
		for i := range 3 {
			p.write(fmt.Sprintf("p%d.cordon.hcl", i), fmt.Sprintf("use \"git\" {}\nuse \"node\" {}\nuse \"python\" {}\nread_write = [\".\"]\nread_only = [\"/srv/%d\"]", i))
		}
		report := p.compare()
		for i, file := range report.Files {
			report.Files[i].Built = strings.Join(slices.DeleteFunc(strings.SplitAfter(file.Built, "\n"), func(line string) bool { return strings.Contains(line, path) }), "")
		}
		p.update(report)
		report = p.compare()
		for _, file := range report.Files {
			if !strings.HasPrefix(filepath.Base(file.Path), "@") || !file.Wider {
				t.Errorf("%s: wider is %v for\n%s", path, file.Wider, file.Diff())
			}
		}
		if len(report.Changes) == 0 || len(report.Changes) > 6 || report.Changes[0].Direction != policy.Wider || len(report.Changes[0].Policies) != 3 {
			t.Errorf("%s: the changes are %+v", path, report.Changes)
		}
	}
}

// TestPresetChangedForOtherHosts stores the goldens of a cordonc whose preset was the same on the reference host only.
func TestPresetChangedForOtherHosts(t *testing.T) {
	p := newProject(t)
	p.write("a.cordon.hcl", `use "node" {}`)
	p.write("b.cordon.hcl", "program \"npm\" {\nuse \"node\" {}\n}")
	report := p.compare()
	for i, file := range report.Files {
		report.Files[i].Built = strings.Replace(file.Built, "preset_digest node ", "preset_digest node 0", 1)
	}
	p.update(report)
	report = p.compare()
	if len(report.Files) != 1 || filepath.Base(report.Files[0].Path) != "@node.policy" || !isWider(report) || len(report.Changes) != 1 {
		t.Errorf("the changes are %v, in %v", report.Changes, changedLines(report))
	}
}

func TestWiderOnlyInAnotherLaunch(t *testing.T) {
	const inCI = `env("CI", "") == "true"`
	for kept, removed := range map[string]string{
		"read_write = " + inCI + ` ? ["/srv"] : []`:                         `deny = ["/srv/keys"]`,
		"read_write = [\"/srv\"]\ndeny = " + inCI + ` ? [] : ["/srv/keys"]`: `deny = ["/srv/keys"]`,
	} {
		p := newProject(t)
		p.write("policy.hcl", kept+"\ngroup { "+removed+" }")
		p.update(p.compare())
		p.write("policy.hcl", kept)
		if report := p.compare(); !isWider(report) {
			t.Errorf("%s: without %s, the changes are %v", kept, removed, report.Changes)
		}
	}
}

func TestReferenceRootIsNotTheProject(t *testing.T) {
	const grant = "read_write = [\".\"]\n"
	for before, after := range map[string]string{
		grant + `deny = ["${path.root}/s"]`:               grant + `deny = ["/project/s"]`,
		grant + `deny = ["${path.root}/s", "/project/s"]`: grant + `deny = ["/project/s"]`,
		`read_only = [path.root]`:                         `read_only = ["/project"]`,
		grant:                                             `read_write = ["../project"]`,
	} {
		p := newProject(t)
		p.write("policy.hcl", before)
		p.update(p.compare())
		p.write("policy.hcl", after)
		if report := p.compare(); !isWider(report) {
			t.Errorf("from %s to %s, the changes are %v", before, after, report.Changes)
		}
	}
}

func TestGoldensAsEditorsSaveThem(t *testing.T) {
	p := newProject(t)
	p.write("policy.hcl", `read_write = ["."]`)
	fresh := p.compare()
	p.update(fresh)
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, save := range map[string]func(string) string{
		"BOM and CRLF":     func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"no last line end": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"UTF-16":           func(text string) string { saved, _ := utf16.String(text); return saved },
	} {
		for _, file := range fresh.Files {
			p.write("golden/"+filepath.Base(file.Path), save(file.Built))
		}
		if report := p.compare(); len(report.Files) > 0 {
			t.Errorf("%s: %s is %s", name, report.Files[0].Path, report.Files[0].Status)
		}
	}
}

func TestTooManyProgramsAreRefused(t *testing.T) {
	p, text := newProject(t), ""
	for i := range 251 {
		text += fmt.Sprintf("program \"p%d\" { pass_env = [\"A\"] }\n", i)
	}
	p.write("policy.hcl", text)
	if report := golden.Compare(t.Context(), []string{p.dir}, ""); len(report.Problems) != 1 || !strings.Contains(report.Problems[0].Message, "limit of 250") {
		t.Errorf("the problems are %v", report.Problems)
	}
}

// pieces can each be in a policy or not, in any order. A list's elements are between bars.
var pieces = []string{
	`read_write = [|"."|"/srv/out"|]`, `read_only = [|"/srv/a"|"/srv/b/c"|"~/notes"|]`, `read_write = [|"/srv/b"|]`, `read_write = [|"/project"|]`,
	`deny = [|"/srv/a/x"|"**/*.key"|]`, "deny = [\"/srv/b/d\"]\ndeny_except = [|\"/srv/b/d/e\"|\"/srv/b/d/f\"|]", `deny_write = [|"/srv/out/a"|"Makefile"|]`,
	`tmpfs = [|"/srv/scratch"|]`, `mount "/data" { from = "/srv/m" }`, `allow_hosts = [|"a.example.org"|"b.example.org:443"|]`, `deny_hosts = [|"a.example.org"|]`,
	`loopback_ports = [|5432|6379|]`, `pass_env = [|"A"|"B_*"|]`, `unset_env = [|"B_1"|"TZ"|]`, `env = { C = "a b" }`, `limits { memory = "1GiB" }`,
	`limits { memory = "1500MB" }`, `limits { wall_time = "90s" }`, `syscalls { deny = [|"ptrace"|"@chown"|] }`, `syscalls { allow = [|"perf_event_open"|] }`,
	`accept_gaps = [|"pass-env"|"run:host-sockets"|]`, `ask { within = [|"/opt/a"|"/opt/b"|] }`, `mach_services = [|"org.example"|]`,
	`read_write = env("CI", "") == "true" ? [|"/srv/ci"|"/srv/ci2"|] : []`,
}

var blocks = []string{"group", "group", "group", `platform "linux"`, `platform "darwin"`, `program "vi"`}

// choice is a piece in a block.
type choice struct{ piece, block string }

// spell lays a policy out at random.
func spell(random *rand.Rand, chosen []choice) (text string) {
	for _, i := range random.Perm(len(chosen)) {
		piece := chosen[i].piece
		if parts := strings.Split(piece, "|"); len(parts) > 1 {
			list := parts[1 : len(parts)-1]
			random.Shuffle(len(list), func(a, b int) { list[a], list[b] = list[b], list[a] })
			piece = parts[0] + strings.Join(list, []string{",", ", "}[random.IntN(2)]) + parts[len(parts)-1]
		}
		text += strings.Repeat("# a comment\n\n", random.IntN(3)) + chosen[i].block + " {\n" + piece + "\n}\n"
	}
	return text
}

func TestGoldensFollowMeaning(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() choice { return choice{pieces[random.IntN(len(pieces))], blocks[random.IntN(len(blocks))]} }
	p := newProject(t)
	var chosen []choice
	text, seen := "", map[bool]int{}
	p.write("policy.hcl", text)
	p.update(p.compare())
	for range 60 {
		if chosen = append(chosen, pick()); len(chosen) > 7 {
			for range 1 + random.IntN(3) {
				i := random.IntN(len(chosen))
				chosen = slices.Delete(chosen, i, i+1)
			}
		}
		before := text
		text = spell(random, chosen)
		changes, err := cordonc.Diff(cordonc.Source{Files: []string{p.write("before.txt", before)}}, cordonc.Source{Files: []string{p.write("policy.hcl", text)}})
		if err != nil {
			t.Fatal(err)
		}
		report := p.compare()
		if len(changes) > 0 && len(report.Files) == 0 || changes.Wider() && !isWider(report) {
			t.Fatalf("diff finds %v, and golden %v\nbefore:\n%s\nafter:\n%s", changes, report.Changes, before, text)
		}
		seen[isWider(report)]++
		p.update(report)
		same := spell(random, chosen)
		p.write("policy.hcl", same)
		if lines := changedLines(p.compare()); len(lines) > 0 {
			t.Fatalf("only the layout changed:\n%s\nbefore:\n%s\nafter:\n%s", strings.Join(lines, "\n"), text, same)
		}
	}
	if seen[true] < 10 || seen[false] < 10 {
		t.Errorf("too few of one kind: %v", seen)
	}
}
