package mask

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// The first two bytes of a frame, from RFC 6455.
const (
	finalBit      = 0x80
	extensionBits = 0x70
	controlBit    = 0x08

	maskedBit = 0x80
	length16  = 126
	length64  = 127
)

// maxFrame bounds the payload of a frame, which is read into memory whole.
const maxFrame = 128 << 20

type frameReader struct {
	secrets *Secrets
	source  *bufio.Reader
	// carried is the end of a fragment, which goes out with the next one of its message.
	carried []byte
	out     bytes.Buffer
}

// WebSocket masks the frames that a server sends, also where a secret is split between the fragments of a message.
// It fails at a frame that uses an extension, such as compression.
func (s *Secrets) WebSocket(source io.Reader) io.Reader {
	return &frameReader{secrets: s, source: bufio.NewReader(source)}
}

func (f *frameReader) Read(p []byte) (int, error) {
	if f.out.Len() == 0 {
		if err := f.nextFrame(); err != nil {
			return 0, err
		}
	}
	return f.out.Read(p)
}

func (f *frameReader) nextFrame() error {
	first, length, err := f.readHead()
	if err != nil {
		return err
	}
	var payload bytes.Buffer
	isData := first&controlBit == 0
	if isData {
		payload.Write(f.carried)
	}
	if _, err := io.CopyN(&payload, f.source, int64(length)); err != nil {
		return err
	}
	data := payload.Bytes()
	f.secrets.overwrite(data)
	if isData {
		sent := len(data)
		if first&finalBit == 0 {
			sent -= f.secrets.unfinished(data)
		}
		data, f.carried = data[:sent], data[sent:]
	}
	switch length := len(data); {
	case length < length16:
		f.out.Write([]byte{first, byte(length)})
	case length <= math.MaxUint16:
		f.out.Write(binary.BigEndian.AppendUint16([]byte{first, length16}, uint16(length)))
	default:
		f.out.Write(binary.BigEndian.AppendUint64([]byte{first, length64}, uint64(length)))
	}
	f.out.Write(data)
	return nil
}

func (f *frameReader) readHead() (first byte, length uint64, err error) {
	var head [2]byte
	if _, err := io.ReadFull(f.source, head[:]); err != nil {
		return 0, 0, err
	}
	switch length = uint64(head[1]); length {
	case length16:
		var short uint16
		err = binary.Read(f.source, binary.BigEndian, &short)
		length = uint64(short)
	case length64:
		err = binary.Read(f.source, binary.BigEndian, &length)
	}
	if err == nil && (head[0]&extensionBits != 0 || head[1]&maskedBit != 0 || length > maxFrame) {
		err = errors.New("a WebSocket frame cannot be searched for the credential")
	}
	return head[0], length, err
}
