//go:build unix

package host_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/testenv"
)

func TestListingAgreesWithLookingUp(t *testing.T) {
	dir := testenv.Dir(t)
	const files = 300
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	errs := []error{os.Mkdir(filepath.Join(dir, "dir"), 0o755), os.Symlink("dir", filepath.Join(dir, "link"))}
	// The long names fill more than one of the kernel's batches.
	for i := range files {
		errs = append(errs, os.WriteFile(filepath.Join(dir, fmt.Sprint(strings.Repeat("é\n", 70), i)), nil, 0o644))
	}
	local, err := host.Local()
	for _, err := range append(errs, err) {
		if err != nil {
			t.Fatal(err)
		}
	}

	entries, err := local.Files.ReadDir(dir)
	if err != nil || len(entries) != files+3 {
		t.Fatalf("listed %d entries: %v", len(entries), err)
	}
	for _, entry := range entries {
		if kind, err := local.Files.Kind(filepath.Join(dir, entry.Name)); kind != entry.Kind || kind == host.Missing {
			t.Errorf("%q is listed as %s, and is %s (%v)", entry.Name, entry.Kind, kind, err)
		}
	}
	if _, err := local.Files.ReadDir(filepath.Join(dir, "socket", "x")); !paths.IsMissing(err) {
		t.Errorf("a path under a socket gave %v", err)
	}
}
