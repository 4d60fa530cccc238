package inner

// lendSockets is never asked for: macOS has no network namespaces.
func lendSockets() bool { return false }
