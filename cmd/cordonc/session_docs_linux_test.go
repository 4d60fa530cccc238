package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

var (
	fencedBlock = regexp.MustCompile("(?s)```(\\w+)\n(.*?)```")
	// namedFile matches a block whose first line is a comment with the name of a file.
	namedFile = regexp.MustCompile(`\A# (\S+\.\w+)\n`)
	// typedCommand matches a line that starts with a prompt, and its here-document if it has one.
	typedCommand = regexp.MustCompile(`(?m)^\$ (.*<<'EOF'\n(?:.*\n)*?EOF\n|.*\n)`)
)

// docsShell is the shell of someone who follows a page of the manual. Its output shows the home as /home/user.
type docsShell struct {
	t         *testing.T
	user      testenv.User
	home, dir string
	// path is the value of PATH.
	path string
}

// newDocsShell returns a shell of the caller's in an empty ~/project.
func newDocsShell(t *testing.T) *docsShell {
	home := testenv.Dir(t)
	s := &docsShell{t: t, user: testenv.Caller(), home: home, dir: home, path: os.Getenv("PATH")}
	s.must("mkdir project")
	s.must("cd project")
	return s
}

// newDocsShellOf returns a shell of any user's in an empty home.
func newDocsShellOf(t *testing.T, user testenv.User) *docsShell {
	b := newBench(t, user)
	b.write("user/", "")
	return &docsShell{t: t, user: user, home: b.path("user"), dir: b.path("user"), path: b.dir + ":/usr/bin:/bin:" + os.Getenv("PATH")}
}

// run returns all that a command prints. A cd that stands alone lasts.
func (s *docsShell) run(command, input string) (string, error) {
	shell := s.user.Command("sh", "-c", command)
	shell.Dir = s.dir
	if input != "" {
		shell.Stdin = strings.NewReader(input)
	}
	// With fixed dates, the commits are the same each time.
	shell.Env = []string{"PATH=" + s.path, "HOME=" + s.home, "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z"}
	output, err := shell.CombinedOutput()
	if words := strings.Fields(command); err == nil && len(words) == 2 && words[0] == "cd" {
		s.dir = filepath.Join(s.dir, words[1])
	}
	return strings.ReplaceAll(string(output), s.home, "/home/user"), err
}

// must runs a step that the page does not show.
func (s *docsShell) must(command string) {
	s.t.Helper()
	if output, err := s.run(command, ""); err != nil {
		s.t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func (s *docsShell) configureGit() {
	s.t.Helper()
	testenv.Tool(s.t, "git")
	s.must("git config --global user.name test && git config --global user.email test@example.org")
}

func (s *docsShell) save(name, text string) {
	s.t.Helper()
	if output, err := s.run(`mkdir -p "$(dirname `+name+`)" && cat >`+name, text); err != nil {
		s.t.Fatalf("saving %s: %v\n%s", name, err, output)
	}
}

// replay types the commands of a console block, and returns the block with what they print now.
func (s *docsShell) replay(block string) string {
	var session strings.Builder
	for _, typed := range typedCommand.FindAllStringSubmatch(block, -1) {
		output, _ := s.run(typed[1], "")
		session.WriteString(typed[0] + output)
	}
	return session.String()
}

// follow saves each block that names its file and replays each console block, in order. It returns the text with the new output.
func (s *docsShell) follow(text string) string {
	return fencedBlock.ReplaceAllStringFunc(text, func(fenced string) string {
		block := fencedBlock.FindStringSubmatch(fenced)
		if block[1] == "console" {
			return "```console\n" + s.replay(block[2]) + "```"
		}
		if file := namedFile.FindStringSubmatch(block[2]); file != nil {
			s.save(file[1], block[2])
		}
		return fenced
	})
}

// checkPage follows a whole page and compares the output, or with UPDATE_GOLDEN set writes it into the page.
func (s *docsShell) checkPage(name string) {
	s.t.Helper()
	testenv.Generated(s.t, pagePath(name), s.follow(readPage(s.t, name)))
}

func pagePath(name string) string { return filepath.Join("../../docs", name) }

func readPage(t *testing.T, name string) string {
	t.Helper()
	page, err := os.ReadFile(pagePath(name))
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// fileOnPage returns the first block of a page that names a file.
func fileOnPage(t *testing.T, page, file string) string {
	t.Helper()
	for _, block := range fencedBlock.FindAllStringSubmatch(readPage(t, page), -1) {
		if strings.HasPrefix(block[2], "# "+file+"\n") {
			return block[2]
		}
	}
	t.Fatalf("%s does not show %s", page, file)
	return ""
}
