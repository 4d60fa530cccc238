package run

import (
	"errors"

	"github.com/cordonc/cordonc/internal/sandbox/proxy"
)

// namespace is empty because macOS has none.
type namespace struct{}

func (*network) bridge(*session, *proxy.Dialer, bool) error { return errors.ErrUnsupported }

func (namespace) settle(*session) {}

func (namespace) close() {}
