package compat_test

import (
	"embed"
	"log"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cordonc/cordonc/internal/testenv"
)

//go:embed testdata
var releases embed.FS

// packageDir is where the tests start, before they move among the policies that the examples name.
var packageDir string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "cordonc-test-")
	if err == nil {
		defer os.RemoveAll(dir)
		packageDir, err = os.Getwd()
	}
	if err == nil {
		err = extract("v1/policies", dir)
	}
	if err == nil {
		err = os.Chdir(dir)
	}
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

func extract(archive, dir string) error {
	data, err := releases.ReadFile("testdata/" + archive + ".txtar")
	if err != nil {
		return err
	}
	return txtar.Write(txtar.Parse(data), dir)
}

// enter makes a copy of an archive the current directory.
func enter(t *testing.T, archive string) {
	t.Helper()
	dir := testenv.Dir(t)
	must(t, extract(archive, dir))
	t.Chdir(dir)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
