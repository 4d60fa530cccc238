//go:build !unix

package probe

// Try always fails on a system that has no sandboxes.
func (Attempt) Try() Result { return "" }
