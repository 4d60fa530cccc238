// Package learn turns what an observed command attempted into policy: a [Report] of
// what was refused, with the lines that would allow it, or a whole policy from a [Trace].
//
// Both know only of the run that they saw. Neither ever proposes the whole home
// directory, or anything above it.
package learn
