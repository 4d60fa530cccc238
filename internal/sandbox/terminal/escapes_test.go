package terminal

import (
	"slices"
	"testing"
)

func FuzzEscapeScanner(f *testing.F) {
	f.Add([]byte("a\x1b[?1049hb\x1b[1;31m\x0ec\x0f"), []byte{1, 2})
	f.Add([]byte("\x1b]0;title\a\x1bPdata\x1b\\\x1b(0\x1b[3\x18x\x1b["), []byte{0})
	f.Fuzz(func(t *testing.T, output, sizes []byte) {
		scan := func(sizes []byte) (events []string) {
			var scanner escapeScanner
			var text []byte
			found := func(sequence []byte) { events, text = append(events, string(text), string(sequence)), nil }
			for i, rest := 0, output; len(rest) > 0; i++ {
				size := len(rest)
				if len(sizes) > 0 {
					size = min(size, 1+int(sizes[i%len(sizes)]))
				}
				scanner.scan(rest[:size], func(more []byte) { text = append(text, more...) }, found)
				rest = rest[size:]
			}
			events = append(events, string(text), string(scanner.open))
			if scanner.scan([]byte(endSequence), func([]byte) {}, func([]byte) {}); len(scanner.open) > 0 {
				t.Errorf("%q is still open after endSequence", scanner.open)
			}
			return events
		}
		if whole, split := scan(nil), scan(sizes); !slices.Equal(whole, split) {
			t.Errorf("in one write: %q\nin several: %q", whole, split)
		}
	})
}
