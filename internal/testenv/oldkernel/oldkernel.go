// Package oldkernel has a test binary run its sandboxes as if the kernel had an older Landlock.
//
// Only a program that imports it reads [Variable], and the product does not. Set the
// variable for a runner that a test starts, or for a whole run of tests.
package oldkernel

import (
	"os"
	"strconv"
	"testing"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// Variable holds the version of Landlock to pretend.
const Variable = "CORDONC_TEST_LANDLOCK"

func init() {
	if version, err := strconv.Atoi(os.Getenv(Variable)); err == nil {
		inner.LimitLandlock(inner.Landlock(version))
	}
}

// Each runs a test for the kernel as it is, and as Linux 6.1, 6.8 and 6.12. env is an entry for the runner's environment.
func Each(t *testing.T, test func(t *testing.T, env string)) {
	t.Helper()
	for name, version := range map[string]string{"native": os.Getenv(Variable), "abi2": "2", "abi4": "4", "abi6": "6"} {
		t.Run(name, func(t *testing.T) { test(t, Variable+"="+version) })
	}
}
