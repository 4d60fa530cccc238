package mask

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
)

func FuzzSplitStream(f *testing.F) {
	const secret = "dummy/Secret+1"
	f.Add("Bearer ", "\r\n", []byte{0})
	f.Add("dummy/Sec", `dummy\/Secret+1 dummy%2FSecret%2B1`, []byte{3, 20})
	f.Add("\x81\x0e", "\x89\x00", []byte{})
	secrets := New(secret)
	f.Fuzz(func(t *testing.T, before, after string, sizes []byte) {
		text := before + secret + after
		want := secrets.Text(text)
		if strings.Contains(want, secret) || len(want) != len(text) {
			t.Fatalf("%q is masked as %q", text, want)
		}
		var reads []io.Reader
		var frames []byte
		for i, rest := 0, text; rest != ""; i++ {
			size := min(len(rest), length16-1)
			if len(sizes) > 0 {
				size = min(size, 1+int(sizes[i%len(sizes)]))
			}
			reads = append(reads, strings.NewReader(rest[:size]))
			// A ping follows each fragment.
			frames = slices.Concat(frames, []byte{0, byte(size)}, []byte(rest[:size]), []byte{finalBit | controlBit | 1, 0})
			rest = rest[size:]
		}
		if got, err := io.ReadAll(secrets.Reader(io.MultiReader(reads...))); err != nil || string(got) != want {
			t.Errorf("stream: got %q, %v, want %q", got, err, want)
		}

		masked, err := io.ReadAll(secrets.WebSocket(bytes.NewReader(append(frames, finalBit, 0))))
		var message []byte
		for err == nil && len(masked) > 0 {
			head, length := 2, int(masked[1])
			if length == length16 {
				head, length = 4, int(masked[2])<<8|int(masked[3])
			}
			message, masked = append(message, masked[head:head+length]...), masked[head+length:]
		}
		if err != nil || string(message) != want {
			t.Errorf("fragments: got %q, %v, want %q", message, err, want)
		}
	})
}
