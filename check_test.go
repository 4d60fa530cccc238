package cordonc_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
)

// The policies of one run share rules, a baseline and what is known of the disk.
func TestCheckFilesAgreesWithCheck(t *testing.T) {
	t.Setenv("HOME", "/home/user")
	dir := t.TempDir()
	texts := []string{
		`read_write = ["~"]`, `read_only = ["/a", "/a/b"]`, `read_only = [`, `working_dir = "/srv"`,
		"allow_network = true\nread_only = [\"~/.ssh\"]", `platform "darwin" { mach_services = ["com.apple.secd"] }`,
	}
	var files []string
	var want diag.List
	for i := range 8 * len(texts) {
		name := filepath.Join(dir, fmt.Sprint(i, ".hcl"))
		if err := os.WriteFile(name, []byte(texts[i%len(texts)]), 0o644); err != nil {
			t.Fatal(err)
		}
		findings, err := cordonc.Check(t.Context(), cordonc.Source{Files: []string{name}})
		if err != nil || len(findings) == 0 {
			t.Fatalf("%s has no findings: %v", texts[i%len(texts)], err)
		}
		files, want = append(files, name), append(want, findings...)
	}
	report := cordonc.CheckFiles(t.Context(), cordonc.Source{Files: files})
	if diff := cmp.Diff(want.Sorted().Text(diag.Plain), report.Findings.Text(diag.Plain)); diff != "" || report.Failures != nil {
		t.Errorf("%v\n%s", report.Failures, diff)
	}
}
