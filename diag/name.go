package diag

// Name is a plain word of a policy, such as the name of a variable or a gap, and where it is written.
type Name struct {
	Text string
	At   Range
}
