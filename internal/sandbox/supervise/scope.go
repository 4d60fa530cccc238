package supervise

// Scope says which calls a supervisor judges by the names of their files. Each includes the ones before it.
type Scope uint8

const (
	// Nothing leaves files to the mounts. Such a supervisor only observes.
	Nothing Scope = iota
	// Attributes are the calls that change a file's mode, owner, times and the like, which Landlock does not judge.
	Attributes
	// Writes adds the calls that write, make, remove or rename a file.
	Writes
	// Opens adds every open, and so holds a deny inside a grant.
	Opens
)
