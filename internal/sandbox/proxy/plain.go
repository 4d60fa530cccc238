package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"time"
)

// errUpgraded tells the reverse proxy that a response has been dealt with.
var errUpgraded = errors.New("the connection has become a tunnel")

// plainRequest is one http:// request on its way through the proxy.
type plainRequest struct {
	*web
	client *client
	out    http.ResponseWriter
	// conn is the origin's connection, with TLS if the caller's own proxy has that.
	conn net.Conn
	// answered is set once the origin's response has begun.
	answered bool
	// download is set if the rest of the response's body goes around the reverse proxy.
	download *download
}

func (p *plainRequest) forward(request *http.Request) {
	reverse := newReverseProxy(p.out, p.transport, request.URL.Scheme, request.URL.Host)
	reverse.ModifyResponse, reverse.ErrorHandler = p.onResponse, p.onError
	// A response that breaks off ends in a panic, on which net/http closes the connection.
	finished := false
	defer func() {
		if p.download != nil {
			p.download.close(finished)
		}
		if origin := p.client.origin.Swap(nil); origin != nil {
			origin.onAbort.Store(nil)
		}
		if !finished {
			p.abort()
		}
	}()
	reverse.ServeHTTP(p.out, request.WithContext(httptrace.WithClientTrace(request.Context(), p.trace(request))))
	if p.download != nil && p.download.copyTo(request.Context(), p.out) != nil {
		panic(http.ErrAbortHandler)
	}
	finished = true
}

// trace links the client to the origin's connection, so that a reset of one reaches the other.
func (p *plainRequest) trace(request *http.Request) *httptrace.ClientTrace {
	uploads := request.ContentLength != 0
	stopUpload := func() { _ = p.client.SetReadDeadline(time.Now()) }
	return &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) {
			origin, _ := unwrap[*resetAwareConn](info.Conn)
			p.conn = info.Conn
			p.client.origin.Store(origin)
			if uploads {
				resetOnClose(origin, true)
				// net/http reports no failure while it waits for more of the body.
				origin.onAbort.Store(&stopUpload)
			}
		},
		WroteRequest: func(info httptrace.WroteRequestInfo) {
			if origin := p.client.origin.Load(); uploads && origin != nil && info.Err == nil {
				origin.onAbort.Store(nil)
				resetOnClose(origin, false)
			}
		},
	}
}

// abort passes on what there is of the response, and then a reset. net/http would first wait for the rest of the request.
func (p *plainRequest) abort() {
	p.client.reset()
	defer p.client.Close()
	if p.answered {
		_ = http.NewResponseController(p.out).Flush()
		ctx, cancel := context.WithTimeout(p.ctx, deliveryGrace)
		defer cancel()
		awaitAcknowledged(ctx, p.client)
	}
}

func (p *plainRequest) onError(out http.ResponseWriter, _ *http.Request, err error) {
	switch origin := p.client.origin.Load(); {
	case errors.Is(err, errUpgraded):
	case origin != nil && origin.aborted.Load():
		panic(http.ErrAbortHandler)
	default:
		fail(out, err)
	}
}

// onResponse makes a tunnel of an upgraded connection. The reverse proxy could relay it, but would turn a reset into a clean end.
func (p *plainRequest) onResponse(response *http.Response) error {
	p.answered = true
	asked := response.Request.Header.Get("Upgrade")
	if _, switched := response.Body.(io.Writer); !switched || !strings.EqualFold(asked, response.Header.Get("Upgrade")) {
		p.download = p.takeDownload(response)
		return nil
	}
	if err := p.client.hijack(p.out); err != nil {
		return err
	}
	outside := &upgraded{stream: stream{Conn: p.conn}, body: response.Body}
	response.Body = http.NoBody
	// If these fail, so does the relay.
	_, _ = fmt.Fprintf(p.client, "HTTP/1.1 %s\r\n", response.Status)
	_ = response.Header.Write(p.client)
	_, _ = io.WriteString(p.client, "\r\n")
	go p.join(p.client, outside, p.client.delivered)
	return errUpgraded
}

// upgraded is a connection whose first bytes net/http may have read, and gives back as the body.
type upgraded struct {
	stream
	body io.Reader
}

func (u *upgraded) Read(p []byte) (int, error) { return u.body.Read(p) }
