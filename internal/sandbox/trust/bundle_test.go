package trust

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadKeepsOnlyCertificates(t *testing.T) {
	clean := Bundle{[]byte("first"), []byte("second")}.PEM()
	const key = "-----BEGIN PRIVATE KEY-----\nZHVtbXk=\n-----END PRIVATE KEY-----\n"
	for name, text := range map[string]string{
		"with a key": key + string(clean) + key,
		"on Windows": strings.NewReplacer("\n", "\r\n", "-----BEGIN", "\ufeff-----BEGIN").Replace(string(clean)),
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "ca.pem"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{dir, filepath.Join(dir, "ca.pem")} {
			if got, err := Read(path); err != nil || !bytes.Equal(got.PEM(), clean) {
				t.Errorf("%s: got %q and %v", name, got, err)
			}
		}
	}
	for _, path := range []string{os.DevNull, t.TempDir(), "bundle.go", "missing"} {
		if got, err := Read(path); err == nil {
			t.Errorf("%s gave %q", path, got)
		}
	}
}
