package supervise

// Obstacle is something about a host that keeps a supervisor from working.
type Obstacle struct {
	// Cause is a clause that says what the host lacks, and Remedy one that says what to do.
	Cause, Remedy string
}
