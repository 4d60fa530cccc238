package testenv

import (
	"flag"
	"testing"
)

var suites = flag.Bool("suites", false, "also run the tests, and the combinations of users and cases, that take too long for CI")

// Suites reports whether the slow tests were asked for, as make test-suites does.
func Suites() bool { return *suites }

// SkipUnlessSuites leaves a slow test to make test-suites.
func SkipUnlessSuites(t testing.TB) {
	t.Helper()
	if !Suites() {
		t.Skip("make test-suites runs this")
	}
}
