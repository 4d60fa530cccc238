package wire

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestRoundTrip(t *testing.T) {
	conn := NewConn(new(bytes.Buffer))
	if err := conn.Send(Ask, "a", "", "\x00é"); err != nil {
		t.Fatal(err)
	}
	if frame, err := conn.Receive(); err != nil || frame != (Frame{Ask, [maxFields]string{"a", "", "\x00é"}}) {
		t.Errorf("got %q, %v", frame, err)
	}
}

func TestHostileFrames(t *testing.T) {
	for data, want := range map[string]error{
		"\xff\xff\xff\xff":                                ErrTooLarge,
		"\x00\x00\x00\x00":                                ErrMalformed,
		"\x00\x00\x00\x03V\x00\x00":                       ErrMalformed,
		"\x00\x00\x00\x06V\xff\xff\xff\xffa":              ErrMalformed,
		"\x00\x00\x00\x25V" + strings.Repeat("\x00", 9*4): ErrMalformed,
		"\x00\x00\x00\x09V":                               io.ErrUnexpectedEOF,
	} {
		if _, err := NewConn(bytes.NewBufferString(data)).Receive(); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", data, err, want)
		}
	}
}
