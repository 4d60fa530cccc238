// Package bench measures cordonc beside the tools that it is compared with.
// It holds only benchmarks: run them with "make bench".
package bench
