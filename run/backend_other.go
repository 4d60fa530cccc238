//go:build !linux

package run

import (
	"github.com/cordonc/cordonc/diag"
)

type (
	bwrapBackend    struct{ linuxOnly }
	landlockBackend struct{ linuxOnly }
	ociBackend      struct{ linuxOnly }
)

// linuxOnly stands in for a backend that is not built for this system.
type linuxOnly struct{ backend }

func (linuxOnly) prepare(*session) diag.List {
	return diag.List{diag.Errorf(diag.Range{}, "the policy was resolved for Linux")}
}
