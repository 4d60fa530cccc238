package sbpl_test

import (
	"testing"

	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/policy"
)

func TestFloatingExceptionLiftsDenyWriteInAGrantOfOneFile(t *testing.T) {
	p := policy.New().ReadWrite("/w/a.log", "/w/a.txt").WithDenyWriteExcept([]string{"/w"}, []string{"**/*.log"})
	c := build(t, mac("/w/a.log", "/w/a.txt"), p, sbpl.Launch{})
	c.files(true, "file-write-data", "/w/a.log")
	c.files(false, "file-write-data", "/w/a.txt")
}
