package proxy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/cordonc/cordonc/policy"
)

func TestALargePlainBodyIsSpliced(t *testing.T) {
	body := strings.Repeat("0123456789", smallestDownload/10+1)
	head := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n", len(body))
	w, s := newWorld(t, policy.New().WithAllowHosts("a.example.com")), NewServer()
	origin, next := accepted(t)
	w.origin = origin
	address := w.proxy(s)
	// begin returns once the client has the head and the first bytes of the body.
	const first = 10_000
	begin := func(t *testing.T) (inside, outside *net.TCPConn, reader *bufio.Reader) {
		for len(s.budget.pipes) > 0 {
			runtime.Gosched()
		}
		inside, outside = send(address, get("http://a.example.com/")), next()
		t.Cleanup(func() { _ = inside.Close() })
		skipHead(outside)
		fmt.Fprint(outside, head+body[:first])
		skipHead(inside)
		got := make([]byte, first)
		if must(io.ReadFull(inside, got)); string(got) != body[:first] || len(s.budget.pipes) != 1 {
			t.Fatalf("it starts with %.20q, and has %d pipes", got, len(s.budget.pipes))
		}
		return inside, outside, bufio.NewReader(inside)
	}

	t.Run("up to its length, and the client goes on", func(t *testing.T) {
		inside, outside, reader := begin(t)
		go fmt.Fprint(outside, body[first:]+"HTTP/1.1 418 surplus\r\n\r\n")
		if got := must(io.ReadAll(io.LimitReader(reader, int64(len(body)-first)))); string(got) != body[first:] {
			t.Fatalf("got %d bytes that differ", len(got))
		}
		// The answer to HEAD has the length, and no body.
		fmt.Fprint(inside, "HEAD http://a.example.com/ HTTP/1.1\r\nHost: x\r\n\r\n"+get("http://refused.example.com/"))
		outside = next()
		skipHead(outside)
		fmt.Fprint(outside, strings.Replace(head, "\r\n", "\r\nConnection: close\r\n", 1))
		for _, want := range []struct {
			method string
			status int
		}{{http.MethodHead, http.StatusOK}, {http.MethodGet, http.StatusForbidden}} {
			response, err := http.ReadResponse(reader, &http.Request{Method: want.method})
			if err != nil || response.StatusCode != want.status {
				t.Fatalf("%s: got %v, %v", want.method, response, err)
			}
			check(response.Body.Close())
		}
	})
	t.Run("a body that breaks off ends in a reset", func(t *testing.T) {
		inside, outside, _ := begin(t)
		sendAndReset(outside, "part")
		expectEnd(t, inside, "part", syscall.ECONNRESET)
		inside, outside, _ = begin(t)
		fmt.Fprint(outside, "part")
		check(outside.Close())
		expectEnd(t, inside, "part", syscall.ECONNRESET)
	})
	t.Run("a client that leaves resets the origin", func(t *testing.T) {
		inside, outside, _ := begin(t)
		sendAndReset(inside, "")
		if _, err := io.ReadAll(outside); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("got %v", err)
		}
	})
}
