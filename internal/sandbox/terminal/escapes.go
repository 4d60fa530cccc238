package terminal

import "bytes"

const (
	bell     = 0x07
	shiftOut = 0x0e
	shiftIn  = 0x0f
	cancel   = 0x18
	replace  = 0x1a
	escape   = 0x1b
	rubout   = 0x7f

	// endSequence ends an escape sequence or control string at any point.
	endSequence = "\x18\x1b\\"
	// maxSequence bounds what is kept of one sequence. Longer ones carry data, not settings.
	maxSequence = 8 << 10
)

// escapeScanner finds the escape sequences of ECMA-48 in output that comes in pieces.
type escapeScanner struct {
	// open is the unfinished sequence, from its ESC on.
	open []byte
}

// scan calls found with each whole sequence, less a string's terminator, and with SO and SI.
// It calls text with what lies between them.
func (e *escapeScanner) scan(output []byte, text, found func([]byte)) {
	for i := 0; i < len(output); i++ {
		if len(e.open) == 0 {
			start := i
			for i < len(output) && output[i] != escape && output[i] != shiftOut && output[i] != shiftIn {
				i++
			}
			if i > start {
				text(output[start:i])
			}
			if i == len(output) {
				return
			}
		}
		b := output[i]
		inString := len(e.open) > 1 && bytes.IndexByte([]byte("]PX^_"), e.open[1]) >= 0
		switch {
		case b == escape:
			if inString {
				found(e.open)
			}
			e.open = append(e.open[:0], b)
		case b == cancel || b == replace:
			e.open = e.open[:0]
		case inString && b == bell && e.open[1] == ']':
			found(e.open)
			e.open = e.open[:0]
		case !inString && (b == shiftOut || b == shiftIn):
			found([]byte{b})
		case b < ' ' || b == rubout:
		case !inString && e.endsWith(b):
			found(append(e.open, b))
			e.open = e.open[:0]
		case len(e.open) < maxSequence:
			e.open = append(e.open, b)
		}
	}
}

// endsWith reports whether b is the final byte of the open sequence.
func (e *escapeScanner) endsWith(b byte) bool {
	switch {
	case len(e.open) == 1:
		return b >= '0' && bytes.IndexByte([]byte("[]PX^_"), b) < 0
	case e.open[1] == '[':
		return b >= '@'
	}
	return b >= '0'
}
