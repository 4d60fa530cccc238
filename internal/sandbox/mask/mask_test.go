package mask

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"pgregory.net/rapid"
)

const secret, stars = "dummy/t+ken", "***********"

func init() { _ = flag.Set("rapid.seed", "1") }

func TestASecretIsMaskedHoweverTheStreamIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{secret, "dummy", "d", " ", "\n", strings.Repeat("x", 40_000)})).Draw(t, "parts"), "")
		var pieces []io.Reader
		for rest := text; rest != ""; {
			cut := rapid.IntRange(1, len(rest)).Draw(t, "cut")
			pieces, rest = append(pieces, strings.NewReader(rest[:cut])), rest[cut:]
		}
		got, err := io.ReadAll(New(secret).Reader(io.MultiReader(pieces...)))
		if want := strings.ReplaceAll(text, secret, stars); err != nil || string(got) != want {
			t.Fatalf("got %.200q and %v, want %.200q", got, err, want)
		}
	})
}

func TestWhatIsHeldBackIsNoClueAndStallsNothing(t *testing.T) {
	for _, start := range []string{"dummy/", "wrong/"} {
		synctest.Test(t, func(t *testing.T) {
			source, server := io.Pipe()
			masked := New(secret).Reader(source)
			expect := func(sent, want string) {
				t.Helper()
				if sent != "" {
					go func() { _, _ = io.WriteString(server, sent) }()
				}
				got := make([]byte, 100)
				if n, err := masked.Read(got); err != nil || string(got[:n]) != want {
					t.Fatalf("after %q: got %q and %v, want %q", sent, got[:n], err, want)
				}
			}
			expect("event\n"+start, "event\n")
			expect("", start)
			expect("t+ken\n", map[string]string{"dummy/": "*****\n", "wrong/": "t+ken\n"}[start])
		})
	}
}

func TestABrokenStreamKeepsItsUnfinishedEnd(t *testing.T) {
	got, err := io.ReadAll(New(secret).Reader(io.MultiReader(strings.NewReader("a dummy/t+k"), iotest.ErrReader(errors.New("bad "+secret)))))
	if string(got) != "a " || err == nil || err.Error() != "bad "+stars {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestSpellings(t *testing.T) {
	secrets := New(secret, "short")
	if got := secrets.Text(`short dummy%2Ft%2Bken "dummy\/t+ken"`); got != `short *************** "************"` {
		t.Error(got)
	}
	header := http.Header{"Echo": {"Bearer " + secret}, "X-Dummy/T+ken": {"1"}}
	if secrets.Header(header); len(header) != 1 || header.Get("Echo") != "Bearer "+stars {
		t.Error(header)
	}
}

func TestWebSocketFragments(t *testing.T) {
	long := strings.Repeat(" ", 70_000)
	sent := "\x01\x08a dummy/" + "\x89\x0b" + secret + "\x80\x07t+ken b" + "\x82\x7e\x00\x7e" + long[:126] + "\x82\x7f\x00\x00\x00\x00\x00\x01\x11\x70" + long
	want := "\x01\x02a " + "\x89\x0b" + stars + "\x80\x0d" + stars + " b" + sent[strings.Index(sent, "\x82"):]
	got, err := io.ReadAll(New(secret).WebSocket(strings.NewReader(sent)))
	if err != nil || !bytes.Equal(got, []byte(want)) {
		t.Errorf("got %.80q and %v", got, err)
	}
	if got, err := io.ReadAll(New(secret).WebSocket(strings.NewReader("\xc1\x01x"))); err == nil || len(got) > 0 {
		t.Errorf("a compressed frame gave %q and %v", got, err)
	}
}
