//go:build linux || darwin

package run

import (
	"io"
	"os"
	"sync"
)

// outputGate holds back the command's piped output while a question is open.
type outputGate struct {
	closed sync.RWMutex
	// sources are the pipes that the command writes, and destinations the caller's files, or nil for other writers.
	sources, destinations []*os.File
}

// add returns a writer that waits while the gate is closed.
func (g *outputGate) add(to io.Writer, source, destination *os.File) io.Writer {
	g.sources, g.destinations = append(g.sources, source), append(g.destinations, destination)
	return gated{g, to}
}

type gated struct {
	gate *outputGate
	to   io.Writer
}

func (g gated) Write(p []byte) (int, error) {
	// The lock is not held over the write, or a reader that has stalled would keep a question waiting.
	g.gate.closed.RLock()
	g.gate.closed.RUnlock() //nolint:staticcheck // this only waits
	return g.to.Write(p)
}
