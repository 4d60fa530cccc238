package docs_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan    = regexp.MustCompile("``.*?``|`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func TestEveryLinkResolves(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS("..")) {
		t.Error("broken link in " + link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#the-run-command) [b](docs/a.md#the-run-command-1) [c](docs) [d](https://example.org) `[e](code)`\n" +
			"[f](docs/b.md) [g](docs/a.md#comment) [h](#nowhere)\n")},
		"docs/a.md": {Data: []byte("# The `run` command\n```sh\n# comment\n```\n## The run command\n[up](../README.md)\n")},
	}
	want := []string{"README.md: docs/b.md", "README.md: docs/a.md#comment", "README.md: #nowhere"}
	if diff := cmp.Diff(want, brokenLinks(t, files)); diff != "" {
		t.Error(diff)
	}
}

// brokenLinks returns the relative links of all Markdown files that lead to no file, or to no heading in it.
func brokenLinks(t *testing.T, files fs.FS) (broken []string) {
	pages := markdownPages(t, files)
	for name, text := range pages {
		for _, link := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, ""), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link[1], "#")
			target := name
			if file != "" {
				target = path.Join(path.Dir(name), file)
			}
			if _, err := fs.Stat(files, target); err != nil || hasAnchor && !slices.Contains(anchors(pages[target]), anchor) {
				broken = append(broken, name+": "+link[1])
			}
		}
	}
	return broken
}

// markdownPages returns the text of each page by its path, without the fenced blocks.
func markdownPages(t *testing.T, files fs.FS) map[string]string {
	pages := map[string]string{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "dist", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		text, err := fs.ReadFile(files, name)
		pages[name] = fencedBlock.ReplaceAllString(string(text), "")
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	return pages
}

// anchors names the headings as GitHub does, which numbers a repeated one.
func anchors(page string) (names []string) {
	seen := map[string]int{}
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		name := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}
