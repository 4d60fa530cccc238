//go:build linux || darwin

package run

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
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

// meter counts the command's output, over all its streams. A limit of zero is none.
type meter struct {
	limit    int64
	onExcess func()
	used     atomic.Int64
}

func (m *meter) exceeded() bool { return m.used.Load() > m.limit }

// wrap returns a writer that drops all that is over the limit.
func (m *meter) wrap(w io.Writer) io.Writer {
	if m.limit == 0 {
		return w
	}
	return metered{m, w}
}

type metered struct {
	*meter
	to io.Writer
}

func (m metered) Write(p []byte) (int, error) {
	size := int64(len(p))
	excess := m.used.Add(size) - m.limit
	if excess <= 0 {
		return m.to.Write(p)
	}
	m.onExcess()
	if excess >= size {
		return len(p), nil
	}
	_, err := m.to.Write(p[:size-excess])
	return len(p), err
}
