package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
)

// maxMessageBytes leaves room for a file far over the limit of a policy, which then gets that error.
const maxMessageBytes = 64 << 20

// message is what the editor sends. A notification has no ID, and a reply no method.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`

	// fault is set if the message could not be understood.
	fault *rpcError
}

type errorCode int

const (
	parseError     errorCode = -32700
	invalidRequest errorCode = -32600
	methodNotFound errorCode = -32601
	invalidParams  errorCode = -32602
	internalError  errorCode = -32603
	notInitialized errorCode = -32002
)

type rpcError struct {
	Code    errorCode `json:"code"`
	Message string    `json:"message"`
}

// readMessage fails only if there is no telling where the next message starts.
func readMessage(in *bufio.Reader) (m message, err error) {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return m, err
	}
	length, err := strconv.ParseUint(header.Get("Content-Length"), 10, 63)
	if err != nil {
		return m, errors.New("a message has no valid Content-Length")
	}
	if length > maxMessageBytes {
		_, err = io.CopyN(io.Discard, in, int64(length))
		return message{fault: &rpcError{invalidRequest, "the message is larger than the limit of 64 MiB"}}, err
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(in, body); err != nil {
		return m, err
	}
	if err := json.Unmarshal(body, &m); err != nil {
		m.fault = &rpcError{invalidRequest, "the message is not a request"}
		if !json.Valid(body) {
			m.fault = &rpcError{parseError, err.Error()}
		}
	}
	return m, nil
}

// sender writes messages, and keeps the first failure.
type sender struct {
	out io.Writer
	err error
}

func (s *sender) send(fields map[string]any) {
	fields["jsonrpc"] = "2.0"
	body, err := json.Marshal(fields)
	if err == nil {
		_, err = fmt.Fprintf(s.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
	}
	if s.err == nil {
		s.err = err
	}
}

func (s *sender) reply(id json.RawMessage, result any, fault *rpcError) {
	if fault != nil {
		s.send(map[string]any{"id": id, "error": fault})
	} else {
		s.send(map[string]any{"id": id, "result": result})
	}
}

func (s *sender) notify(method string, params any) {
	s.send(map[string]any{"method": method, "params": params})
}
