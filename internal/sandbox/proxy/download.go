package proxy

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
)

// smallestDownload is the length from which splicing a body is worth the origin's connection, which cannot be used again.
const smallestDownload = 8 << 20

// download is the rest of a large plain HTTP body. It goes from socket to socket, where net/http would copy it twice.
type download struct {
	origin *net.TCPConn
	length int64
	budget budget
}

// takeDownload leaves a response with only the part of its body that net/http has read, and returns the rest.
// It changes nothing, and returns nil, unless the body is large and the same bytes as the origin's socket has.
func (p *plainRequest) takeDownload(response *http.Response) *download {
	if response.ContentLength < smallestDownload || response.Body == http.NoBody || response.Request.ContentLength != 0 {
		return nil
	}
	origin, isUnencrypted := p.conn.(*resetAwareConn)
	if !isUnencrypted {
		return nil
	}
	socket, isSocket := origin.Conn.(*net.TCPConn)
	if !isSocket || !p.budget.takePipe() {
		return nil
	}
	origin.detached.Store(true)
	early, _ := io.ReadAll(response.Body) // It fails where it would read the socket.
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(early))
	return &download{origin: socket, length: response.ContentLength - int64(len(early)), budget: p.budget}
}

func (d *download) copyTo(ctx context.Context, out http.ResponseWriter) error {
	defer context.AfterFunc(ctx, func() { d.closeOrigin(false) })()
	if err := http.NewResponseController(out).Flush(); err != nil {
		return err
	}
	_, err := io.CopyN(out, d.origin, d.length)
	return err
}

func (d *download) closeOrigin(complete bool) {
	resetOnClose(d.origin, !complete)
	_ = d.origin.Close()
}

func (d *download) close(complete bool) {
	d.closeOrigin(complete)
	d.budget.returnPipe()
}

// ReadFrom is what net/http looks for to splice a response's body.
func (c *client) ReadFrom(from io.Reader) (int64, error) { return io.Copy(c.Conn, from) }
