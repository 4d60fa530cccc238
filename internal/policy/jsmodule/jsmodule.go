// Package jsmodule names the built-in modules of the JavaScript guard.
package jsmodule

// The modules that reach beyond the script, and so can have a rate.
const (
	FS      = "fs"
	Request = "request"
)

// All returns the modules that a policy can allow.
func All() []string { return []string{"assert", FS, "path", Request, "util"} }
