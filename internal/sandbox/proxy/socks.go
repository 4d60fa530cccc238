package proxy

import (
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"github.com/cordonc/cordonc/policy"
)

// The numbers of RFC 1928.
const (
	socksVersion = 5

	noAuthentication = 0
	noMethod         = 0xff

	connectCommand = 1

	ipv4Address = 1
	domainName  = 3
	ipv6Address = 4
)

// socksReply is the answer to a request. All but succeeded are errors.
type socksReply byte

const (
	succeeded           socksReply = 0
	notAllowed          socksReply = 2
	hostUnreachable     socksReply = 4
	connectionRefused   socksReply = 5
	commandNotSupported socksReply = 7
	addressNotSupported socksReply = 8
)

func (r socksReply) send(w io.Writer) error {
	// The bound address is left out, since it would show the sandbox the machine's address.
	_, err := w.Write([]byte{socksVersion, byte(r), 0, ipv4Address, 0, 0, 0, 0, 0, 0})
	return err
}

// serveSOCKS takes a client whose first byte has been read.
func (s *Server) serveSOCKS(c *client, d *Dialer) {
	defer c.Close()
	to, ok := readSOCKS(c)
	if !ok {
		return
	}
	_ = c.SetReadDeadline(time.Time{})
	switch outside, err := d.Connect(s.ctx, to); {
	case isRefusal(err):
		_ = notAllowed.send(c)
	case errors.Is(err, syscall.ECONNREFUSED):
		_ = connectionRefused.send(c)
	case err != nil:
		_ = hostUnreachable.send(c)
	default:
		_ = succeeded.send(c) // If this fails, so does the relay.
		s.join(c, outside, c.delivered)
	}
}

// readSOCKS goes through the handshake up to the reply, and reads nothing past it.
// If there is nowhere to connect to, it has told the client whatever can be told.
func readSOCKS(conn io.ReadWriter) (to policy.Connect, ok bool) {
	var err error
	read := func(length byte) []byte {
		data := make([]byte, length)
		if err == nil {
			_, err = io.ReadFull(conn, data)
		}
		return data
	}
	methods := read(read(1)[0])
	if err != nil || !slices.Contains(methods, noAuthentication) {
		_, _ = conn.Write([]byte{socksVersion, noMethod})
		return to, false
	}
	_, err = conn.Write([]byte{socksVersion, noAuthentication})

	head := read(4)
	version, command, kind := head[0], head[1], head[3]
	switch kind {
	case ipv4Address:
		to.Host = netip.AddrFrom4([4]byte(read(4))).String()
	case ipv6Address:
		to.Host = netip.AddrFrom16([16]byte(read(16))).String()
	case domainName:
		to.Host = string(read(read(1)[0]))
	default:
		_ = addressNotSupported.send(conn)
		return to, false
	}
	to.Port = binary.BigEndian.Uint16(read(2))
	if version != socksVersion || command != connectCommand {
		_ = commandNotSupported.send(conn)
		return to, false
	}
	return to, err == nil
}
