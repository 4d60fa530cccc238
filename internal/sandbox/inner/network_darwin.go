package inner

// serveSockets is never asked for: macOS has no network namespaces.
func serveSockets() bool { return false }
