package proxy

import (
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"sync"
	"time"
)

// flushInterval is how long a part of a response of known length can wait in a buffer. Any other is passed on as it comes.
const flushInterval = 20 * time.Millisecond

var discardLog = log.New(io.Discard, "", 0)

// newReverseProxy prepares to relay one request to a host, and its response to out, with as few changes as net/http allows.
func newReverseProxy(out http.ResponseWriter, transport http.RoundTripper, scheme, host string) *httputil.ReverseProxy {
	// Otherwise net/http guesses a type, and stops passing on a request once its response has begun.
	out.Header()["Content-Type"] = nil
	_ = http.NewResponseController(out).EnableFullDuplex()
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = scheme, host
			// Out lacks the parameters that Go cannot parse, and has a copy of the trailer from before its values arrived.
			r.Out.URL.RawQuery, r.Out.Trailer = r.In.URL.RawQuery, r.In.Trailer
		},
		Transport: transport, FlushInterval: flushInterval, BufferPool: &bodyBuffers, ErrorLog: discardLog,
		ErrorHandler: func(out http.ResponseWriter, _ *http.Request, err error) { fail(out, err) },
	}
}

const bodyBufferSize = 64 << 10

// bufferPool is an [httputil.BufferPool].
type bufferPool struct{ pool sync.Pool }

var bodyBuffers bufferPool

func (b *bufferPool) Get() []byte {
	if reused, ok := b.pool.Get().(*[bodyBufferSize]byte); ok {
		return reused[:]
	}
	return make([]byte, bodyBufferSize)
}

func (b *bufferPool) Put(used []byte) { b.pool.Put((*[bodyBufferSize]byte)(used)) }
