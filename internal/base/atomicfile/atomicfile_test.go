//go:build unix

package atomicfile_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cordonc/cordonc/internal/base/atomicfile"
)

func TestWriteKeepsLinkModeAndOldContentOnFailure(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(os.WriteFile(file, []byte("old"), 0o600))
	must(os.Symlink("file", link))
	must(atomicfile.Write(link, []byte("new"), 0o666))

	// A limit on file size stands in for a full disk.
	var limit syscall.Rlimit
	must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	failure := atomicfile.Write(link, make([]byte, 2<<20), 0o666)
	must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	text, err := os.ReadFile(file)
	must(err)
	info, err := os.Stat(file)
	must(err)
	entries, err := os.ReadDir(dir)
	must(err)
	if failure == nil || string(text) != "new" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("error %v, content %.10q, mode %v, entries %v", failure, text, info.Mode(), entries)
	}
}
