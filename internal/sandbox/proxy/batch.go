package proxy

import (
	"bufio"
	"context"
	"net"
	"sync"
	"time"
)

// crypto/tls makes a system call for each record of 16 KiB. These connections make one for many records.

const batchSize = 256 << 10

type batchReader struct {
	net.Conn
	reader *bufio.Reader
}

func (b batchReader) Read(p []byte) (int, error) { return b.reader.Read(p) }

func (d *Dialer) dialBatchReader(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := d.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return batchReader{conn, bufio.NewReaderSize(conn, batchSize)}, nil
}

// batchWriter sends in the background, so what is written while one batch is on its way goes out as the next.
type batchWriter struct {
	net.Conn
	mu sync.Mutex
	// changed is signalled when a batch has been taken, and when sending stops.
	changed       sync.Cond
	queued, spare []byte
	sending       bool
	err           error
}

func newBatchWriter(conn net.Conn) *batchWriter {
	b := &batchWriter{Conn: conn}
	b.changed.L = &b.mu
	return b
}

func (b *batchWriter) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.err == nil && len(b.queued) >= batchSize {
		b.changed.Wait()
	}
	if b.err != nil {
		return 0, b.err
	}
	if b.queued = append(b.queued, p...); !b.sending {
		b.sending = true
		go b.send()
	}
	return len(p), nil
}

func (b *batchWriter) send() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.err == nil && len(b.queued) > 0 {
		batch := b.queued
		b.queued = b.spare[:0]
		b.changed.Broadcast()
		b.mu.Unlock()
		_, err := b.Conn.Write(batch)
		b.mu.Lock()
		b.spare, b.err = batch, err
	}
	b.sending = false
	b.changed.Broadcast()
}

// Close first waits for all that was written to be sent, or for the connection to fail.
func (b *batchWriter) Close() error {
	b.mu.Lock()
	for b.sending {
		b.changed.Wait()
	}
	b.mu.Unlock()
	return b.Conn.Close()
}

// SetWriteDeadline does nothing. crypto/tls sets one as it closes, which would stop what is still queued.
func (*batchWriter) SetWriteDeadline(time.Time) error { return nil }
