package run

import (
	"errors"

	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/policy"
)

// namespace is empty because macOS has none.
type namespace struct{}

func (*network) bridge(*session, *proxy.Dialer, bool) error { return errors.ErrUnsupported }

func (*network) connectGateway(*policy.Resolved, *proxy.Dialer, bool) {}

func (namespace) settle(*session) {}

func (namespace) close() {}
