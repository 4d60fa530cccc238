//go:build !linux

package supervise

// FindObstacle returns what would keep a supervisor from working.
func FindObstacle() *Obstacle { return &Obstacle{"only Linux has a supervisor", "use Linux"} }

// FindObstacleOnHost is [FindObstacle].
func FindObstacleOnHost() *Obstacle { return FindObstacle() }
