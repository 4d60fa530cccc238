// Package wire is the protocol between cordonc and a guard's worker.
//
// A frame is its length, one byte for its [Kind], and fields that each start with
// their own length. Lengths are 32 bits, big-endian. The worker runs untrusted
// code, so nothing that it sends is taken to be well formed.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// Kind says what a frame's fields are.
type Kind byte

// What cordonc sends.
const (
	// Setup comes once. Its fields are the guard's own.
	Setup Kind = 'S'
	// Eval has the file, its text, the function to call, its arguments, the session, "value" or [Strict] if one is wanted,
	// and "atoms" if the arguments' keys are to be atoms.
	Eval Kind = 'E'
	// Answer has the result of an Ask.
	Answer Kind = 'a'
)

// What a worker sends while it serves a Setup or an Eval.
const (
	Stdout Kind = 'o'
	Stderr Kind = 'e'
	// Ask has the name of a service and its argument. cordonc passes some on to a write helper,
	// with "first" if it is the first of its Eval, and the write helper sends the Answer.
	Ask Kind = 'A'
	// Spent says that the worker should be replaced after this request.
	Spent Kind = 's'
)

// What a worker sends last.
const (
	// Value has the result as JSON.
	Value Kind = 'V'
	// Refused and Raised have a file, a line, a column, a message and a hint.
	Refused Kind = 'R'
	Raised  Kind = 'X'
	// Exited has the status that the script asked for.
	Exited Kind = 'Q'
)

// Strict asks an Eval for a value, and for an error if that cannot be encoded.
const Strict = "strict"

// MaxFrame bounds the memory that a worker can make cordonc use.
const MaxFrame = 64 << 20

// The errors of a frame that cannot be read.
var (
	ErrTooLarge  = errors.New("the frame is too large")
	ErrMalformed = errors.New("the frame is malformed")
)

const (
	lengthSize = 4
	maxFields  = 8
)

// Frame is one message. The fields that it did not have are empty.
type Frame struct {
	Kind   Kind
	Fields [maxFields]string
}

// Conn is one end of the protocol. It is not safe for concurrent use.
type Conn struct {
	in  *bufio.Reader
	out io.Writer
}

// NewConn speaks the protocol on a stream.
func NewConn(stream io.ReadWriter) *Conn { return &Conn{in: bufio.NewReader(stream), out: stream} }

// Send writes a frame, in one call.
func (c *Conn) Send(kind Kind, fields ...string) error {
	size := 1
	for _, field := range fields {
		size += lengthSize + len(field)
	}
	data := append(binary.BigEndian.AppendUint32(make([]byte, 0, lengthSize+size), uint32(size)), byte(kind))
	for _, field := range fields {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(field))), field...)
	}
	_, err := c.out.Write(data)
	return err
}

// Receive reads a frame.
func (c *Conn) Receive() (frame Frame, err error) {
	var header [lengthSize]byte
	if _, err := io.ReadFull(c.in, header[:]); err != nil {
		return frame, err
	}
	size := binary.BigEndian.Uint32(header[:])
	if size > MaxFrame {
		return frame, ErrTooLarge
	} else if size == 0 {
		return frame, ErrMalformed
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(c.in, data); err != nil {
		return frame, err
	}
	frame.Kind, data = Kind(data[0]), data[1:]
	for i := 0; len(data) > 0; i++ {
		if i == maxFields || len(data) < lengthSize || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data)-lengthSize) {
			return frame, ErrMalformed
		}
		end := lengthSize + int(binary.BigEndian.Uint32(data))
		frame.Fields[i], data = string(data[lengthSize:end]), data[end:]
	}
	return frame, nil
}
