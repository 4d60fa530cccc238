package mask

import (
	"io"
	"sync"
	"time"
)

// longestHold is how long the end of what has arrived waits for more, since the server may be waiting for an answer to it.
const longestHold = time.Second

type buffer [64 << 10]byte

var buffers = sync.Pool{New: func() any { return new(buffer) }}

type readResult struct {
	count int
	err   error
}

type reader struct {
	secrets *Secrets
	source  io.Reader
	// window[given:ready] is yet to be returned, and window[ready:] is held back.
	// Bytes that were returned after longestHold stay in the window, so that the rest of a secret that they start is still masked.
	window       []byte
	given, ready int
	pooled       *buffer
	// pending has the result of a read into the window's spare room, while one is under way.
	pending chan readResult
	err     error
}

// Reader masks a stream, also where a secret is split between reads.
func (s *Secrets) Reader(source io.Reader) io.Reader {
	r := &reader{secrets: s, source: source, pooled: buffers.Get().(*buffer)}
	if r.window = r.pooled[:0]; 2*s.Longest() > cap(r.window) {
		r.window = make([]byte, 0, 2*s.Longest())
	}
	return r
}

func (r *reader) Read(p []byte) (int, error) {
	for r.given == r.ready && r.err == nil {
		r.fill()
	}
	n := copy(p, r.window[r.given:r.ready])
	if r.given += n; r.given < r.ready || r.err == nil {
		return n, nil
	}
	if r.pooled != nil {
		buffers.Put(r.pooled)
		r.pooled, r.window, r.given, r.ready = nil, nil, 0, 0
	}
	return n, r.err
}

func (r *reader) fill() {
	if r.pending == nil {
		done := len(r.window) - r.secrets.unfinished(r.window)
		r.window = r.window[:copy(r.window, r.window[done:])]
		r.given = max(r.given-done, 0)
		r.ready = r.given
	}
	result, arrived := r.await()
	if !arrived {
		r.ready = len(r.window)
		return
	}
	r.window = r.window[:len(r.window)+result.count]
	r.secrets.overwrite(r.window)
	if r.ready, r.err = len(r.window), r.secrets.Error(result.err); r.err != io.EOF { //nolint:errorlint // A reader's EOF is never wrapped.
		r.ready = max(r.given, len(r.window)-r.secrets.unfinished(r.window))
	}
}

// await reads into the window's spare room. It gives up waiting if that holds bytes back for too long.
func (r *reader) await() (result readResult, arrived bool) {
	room, holds := r.window[len(r.window):cap(r.window)], r.ready < len(r.window)
	var timeout <-chan time.Time
	switch {
	case holds:
		pending := make(chan readResult, 1)
		go func() {
			count, err := r.source.Read(room)
			pending <- readResult{count, err}
		}()
		r.pending, timeout = pending, time.After(longestHold)
	case r.pending == nil:
		result.count, result.err = r.source.Read(room)
		return result, true
	}
	select {
	case result = <-r.pending:
		r.pending = nil
		return result, true
	case <-timeout:
		return result, false
	}
}
