package run

import "errors"

// errChecked ends the launch of a [Cmd.Check] that has found nothing wrong.
var errChecked = errors.New("run: checked")

// Check is [Cmd.Start] that stops short of building the sandbox. It returns the gaps and other
// errors that Start would have by then, and leaves nothing on the host. Only a run shows that
// the backend can start, so set Backend to what [Cmd.UsedBackend] gave for an earlier one.
func (c *Cmd) Check() error {
	c.checkOnly = true
	defer func() { c.checkOnly = false }()
	if err := c.Start(); !errors.Is(err, errChecked) {
		return err
	}
	return nil
}

// UsedBackend returns the backend in which the command started, or "" if it has not.
func (c *Cmd) UsedBackend() Backend {
	if c.session == nil {
		return ""
	}
	return c.session.usedBackend()
}
