package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cordonc/cordonc/policy"
)

// accepted returns the address of a server, and a function that waits for its next connection.
func accepted(t *testing.T) (string, func() *net.TCPConn) {
	listener := listen(t)
	return listener.Addr().String(), func() *net.TCPConn {
		check(listener.SetDeadline(time.Now().Add(20 * time.Second)))
		conn := must(listener.AcceptTCP())
		check(conn.SetDeadline(time.Now().Add(20 * time.Second)))
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
}

func skipHead(conn net.Conn) {
	for head := []byte{}; !bytes.HasSuffix(head, []byte("\r\n\r\n")); {
		head = append(head, 0)
		must(io.ReadFull(conn, head[len(head)-1:]))
	}
}

// sendAndReset resets the connection once its peer has received the text.
func sendAndReset(conn *net.TCPConn, text string) {
	_, _ = io.WriteString(conn, text)
	awaitAcknowledged(context.Background(), conn)
	_, _ = conn.SetLinger(0), conn.Close()
}

func expectEnd(t *testing.T, conn net.Conn, want string, wantErr error) {
	t.Helper()
	if got, err := io.ReadAll(conn); string(got) != want || !errors.Is(err, wantErr) {
		t.Errorf("got %d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
	}
}

var allWays = []string{"out", "in", "connect", "socks", "upgrade", "http upstream", "socks5 upstream"}

// eachTunnel runs a test for each way to join two peers. open returns the sandbox's and the outside's.
func eachTunnel(t *testing.T, ways []string, test func(t *testing.T, open func() (inside, outside *net.TCPConn))) {
	for _, way := range ways {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			w, s := newWorld(t, policy.New().WithAllowHosts("example.org", "a.example.com")), NewServer()
			origin, next := accepted(t)
			w.origin = origin
			if scheme, ok := strings.CutSuffix(way, " upstream"); ok {
				w.Policy.Host.Env["https_proxy"] = scheme + "://" + origin
			}
			address, out, in := w.proxy(s), listen(t), listen(t)
			s.ForwardOut(out, &w.Dialer, policy.Connect{Host: "example.org", Port: 443})
			s.ForwardIn(in, func(context.Context) (net.Conn, error) { return net.Dial("tcp", origin) })
			test(t, func() (inside, outside *net.TCPConn) {
				switch way {
				case "out":
					inside, outside = send(out.Addr().String(), ""), next()
				case "in":
					outside, inside = send(in.Addr().String(), ""), next()
				case "socks":
					inside, outside = send(address, socksTo("example.org")), next()
					must(io.ReadFull(inside, make([]byte, len(socksAnswer(succeeded)))))
				case "upgrade":
					const headers = "\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
					inside, outside = send(address, "GET http://a.example.com/ HTTP/1.1\r\nHost: x"+headers), next()
					skipHead(outside)
					fmt.Fprint(outside, "HTTP/1.1 101 Switching Protocols"+headers+"early")
					skipHead(inside)
					must(io.ReadFull(inside, make([]byte, len("early"))))
				default:
					inside, outside = send(address, connect("example.org:443")), next()
					switch way {
					case "http upstream":
						skipHead(outside)
						fmt.Fprint(outside, established)
					case "socks5 upstream":
						fmt.Fprint(outside, socksAnswer(succeeded))
						must(io.ReadFull(outside, make([]byte, len(socksTo("example.org")))))
					}
					skipHead(inside)
				}
				// A reset that comes before the proxy's dial has returned would fail that instead.
				fmt.Fprint(inside, "x")
				must(io.ReadFull(outside, make([]byte, 1)))
				t.Cleanup(func() { _, _ = inside.Close(), outside.Close() })
				return inside, outside
			})
		})
	}
}

func TestATunnelEndsAsItsPeerEndedIt(t *testing.T) {
	bulk := strings.Repeat("0123456789", 100_000)
	eachTunnel(t, allWays, func(t *testing.T, open func() (_, _ *net.TCPConn)) {
		reversed := func() (a, b *net.TCPConn) { b, a = open(); return a, b }
		for _, open := range []func() (_, _ *net.TCPConn){open, reversed} {
			for _, text := range []string{"", "short", bulk} {
				a, b := open()
				go sendAndReset(a, text)
				expectEnd(t, b, text, syscall.ECONNRESET)

				// The other direction outlives a half-close, and can still end either way.
				for _, end := range []error{nil, syscall.ECONNRESET} {
					a, b := open()
					go func() { _, _ = io.WriteString(a, text); _ = a.CloseWrite() }()
					expectEnd(t, b, text, nil)
					if end == nil {
						go func() { _, _ = io.WriteString(b, text); _ = b.Close() }()
					} else {
						go sendAndReset(b, text)
					}
					expectEnd(t, a, text, end)
				}
			}
		}
	})
}

// fill writes until the proxy has taken nothing more for a moment.
func fill(conn *net.TCPConn) {
	check(conn.SetWriteBuffer(64 << 10))
	for block := make([]byte, 1<<20); ; {
		check(conn.SetWriteDeadline(time.Now().Add(200 * time.Millisecond)))
		if _, err := conn.Write(block); err != nil {
			return
		}
	}
}

func TestAResetThatAWriteIsToldOfIsPassedOn(t *testing.T) {
	eachTunnel(t, []string{"connect", "upgrade"}, func(t *testing.T, open func() (_, _ *net.TCPConn)) {
		// Both directions are stuck in a write, so the proxy's read comes second.
		inside, outside := open()
		fill(inside)
		fill(outside)
		_, _ = outside.SetLinger(0), outside.Close()
		if _, err := io.Copy(io.Discard, inside); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAPeerThatOnlyWritesLearnsOfAReset(t *testing.T) {
	eachTunnel(t, []string{"connect", "in"}, func(t *testing.T, open func() (_, _ *net.TCPConn)) {
		inside, outside := open()
		fill(outside)
		_, _ = outside.SetLinger(0), outside.Close()
		var err error
		for block := make([]byte, 1<<20); err == nil; {
			_, err = inside.Write(block)
		}
		if os.IsTimeout(err) {
			t.Error(err)
		}
	})
}

func TestWritingToAPeerThatHasClosedLosesNoneOfItsData(t *testing.T) {
	text := strings.Repeat("x", 400_000)
	eachTunnel(t, allWays, func(t *testing.T, open func() (_, _ *net.TCPConn)) {
		inside, outside := open()
		fmt.Fprint(outside, text)
		check(outside.CloseWrite())
		awaitAcknowledged(t.Context(), outside)
		check(outside.Close())
		for range 3 {
			_, _ = io.WriteString(inside, "late")
			time.Sleep(10 * time.Millisecond)
		}
		expectEnd(t, inside, text, nil)
	})
}

func TestClosingResetsWhatItCutsShortAndDrainingWaits(t *testing.T) {
	for _, drains := range []bool{false, true} {
		t.Run(fmt.Sprint("drains=", drains), func(t *testing.T) {
			t.Parallel()
			w, s := newWorld(t, listed()), NewServer()
			// The text is more than the buffers beyond the proxy hold, and less than the one before it.
			const smallBuffer = 16 << 10
			text := strings.Repeat("x", 300<<10)
			origin := listen(t)
			control(origin, func(fd uintptr) {
				check(syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, smallBuffer))
			})
			w.Dial = func(context.Context, netip.AddrPort) (net.Conn, error) {
				conn := send(origin.Addr().String(), "")
				return conn, conn.SetWriteBuffer(smallBuffer)
			}
			inside := send(w.proxy(s), connect("example.org:443"))
			skipHead(inside)
			outside := must(origin.Accept())
			defer outside.Close()
			check(inside.SetWriteBuffer(len(text)))
			must(io.WriteString(inside, text))
			check(inside.Close())
			if !drains {
				s.Close()
				if _, err := io.Copy(io.Discard, outside); !errors.Is(err, syscall.ECONNRESET) {
					t.Errorf("got %v", err)
				}
				return
			}
			undelivered := make(chan int)
			go func() { undelivered <- s.Drain() }()
			time.Sleep(deliveryGrace * 3 / 2)
			expectEnd(t, outside, text, nil)
			if count := <-undelivered; count != 0 {
				t.Errorf("%d connections are said to be cut short", count)
			}
		})
	}
}

func TestPlainHTTPPassesOnResets(t *testing.T) {
	const upload = "POST http://a.example.com/ HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\npart"
	for _, upstream := range []bool{false, true} {
		w := newWorld(t, policy.New().WithAllowHosts("a.example.com"))
		origin, next := accepted(t)
		if w.origin = origin; upstream {
			w.Policy.Host.Env["http_proxy"] = "http://" + origin
		}
		address := w.proxy(NewServer())
		open := func(request string) (inside, outside *net.TCPConn) {
			inside, outside = send(address, request), next()
			t.Cleanup(func() { _ = inside.Close() })
			skipHead(outside)
			if request == upload {
				must(io.ReadFull(outside, make([]byte, len("part"))))
			}
			return inside, outside
		}
		const ok, old = "HTTP/1.1 200 OK\r\n", "GET http://a.example.com/ HTTP/1.0\r\n\r\n"
		for _, request := range []string{get("http://a.example.com/"), old, upload} {
			for _, response := range []string{"", ok + "\r\npart", ok + "Content-Length: 9\r\n\r\npart", ok + "Transfer-Encoding: chunked\r\n\r\n4\r\npart\r\n"} {
				inside, outside := open(request)
				sendAndReset(outside, response)
				got, err := io.ReadAll(inside)
				if !errors.Is(err, syscall.ECONNRESET) || bytes.Contains(got, []byte("part")) != (response != "") {
					t.Errorf("%q, answered with %q and a reset: got %q, %v", request, response, got, err)
				}
			}
			inside, outside := open(request)
			sendAndReset(inside, "")
			if _, err := io.ReadAll(outside); !errors.Is(err, syscall.ECONNRESET) {
				t.Errorf("%q and a reset: the origin got %v", request, err)
			}
		}
		inside, outside := open(old)
		fmt.Fprint(outside, ok+"\r\nwhole")
		check(outside.Close())
		if got, err := io.ReadAll(inside); err != nil || !bytes.HasSuffix(got, []byte("whole")) {
			t.Errorf("a clean close gave %q, %v", got, err)
		}
	}
}

func TestLargeHeadsTakeTurns(t *testing.T) {
	w, s := newWorld(t, listed()), NewServer()
	w.origin, s.largeHeads = serveHTTP(t, func(http.ResponseWriter, *http.Request) {}), make(chan struct{}, 1)
	address := w.proxy(s)
	large := "GET http://a.example.com/ HTTP/1.1\r\nHost: x\r\n" + strings.Repeat("a:\r\n", 500)
	first := send(address, large)
	defer first.Close()
	for len(s.largeHeads) == 0 {
		time.Sleep(time.Millisecond)
	}
	second := send(address, large+"\r\n")
	defer second.Close()
	if response, _ := ask(address, get("http://a.example.com/")); response.StatusCode != http.StatusOK {
		t.Errorf("a small head got %s", response.Status)
	}
	check(second.SetDeadline(time.Now().Add(100 * time.Millisecond)))
	if _, err := second.Read(make([]byte, 1)); !os.IsTimeout(err) {
		t.Errorf("a second large head got %v", err)
	}
	fmt.Fprint(first, "\r\n")
	check(second.SetDeadline(time.Now().Add(20 * time.Second)))
	if line, err := bufio.NewReader(second).ReadString('\n'); !strings.Contains(line, "200") {
		t.Errorf("in its turn it got %q, %v", line, err)
	}
}

func TestADialEndsWithItsRequest(t *testing.T) {
	w, dials := newWorld(t, listed()), make(chan context.Context, 1)
	w.Dial = func(ctx context.Context, _ netip.AddrPort) (net.Conn, error) {
		dials <- ctx
		<-ctx.Done()
		return nil, ctx.Err()
	}
	conn := send(w.proxy(NewServer()), get("http://a.example.com/"))
	ctx := <-dials
	check(conn.Close())
	if <-ctx.Done(); !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("the dial ended with %v", ctx.Err())
	}
}
