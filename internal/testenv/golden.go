package testenv

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Updating reports whether tests are to rewrite goldens and generated docs, rather than compare with them.
func Updating() bool { return os.Getenv("UPDATE_GOLDEN") != "" }

// Generated fails the test unless a file holds the text. With UPDATE_GOLDEN set, it writes the text.
func Generated(t testing.TB, path, text string) {
	t.Helper()
	if Updating() {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(stored), text); diff != "" {
		t.Errorf("%s is out of date; run make golden (-stored +generated):\n%s", path, diff)
	}
}
