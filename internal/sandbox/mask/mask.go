// Package mask overwrites secrets in what a server sends, for one that repeats a request's headers.
// Each byte of a secret becomes an asterisk, so Content-Length stays correct.
package mask

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// MinLength is that of the shortest secret that is masked. A shorter one would also be found in ordinary text.
const MinLength = 8

// Secrets is a set of texts to mask. It is safe for concurrent use.
type Secrets struct {
	// spellings has the longest first, so that none is cut up by one that it contains.
	spellings [][]byte
	// inToken is true for the bytes that tokens are made of.
	inToken [256]bool
}

// New returns the secrets, each also as a URL or JSON would spell it.
func New(secrets ...string) *Secrets {
	var texts []string
	for _, secret := range secrets {
		if len(secret) >= MinLength {
			quoted, _ := json.Marshal(secret) // A string cannot fail.
			inJSON := string(quoted[1 : len(quoted)-1])
			texts = append(texts, secret, url.QueryEscape(secret), inJSON, strings.ReplaceAll(inJSON, "/", `\/`))
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	slices.SortStableFunc(texts, func(a, b string) int { return len(b) - len(a) })
	s := &Secrets{}
	for _, text := range texts {
		s.spellings = append(s.spellings, []byte(text))
	}
	for _, b := range []byte("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~+/=%" + strings.Join(texts, "")) {
		s.inToken[b] = true
	}
	return s
}

// Longest returns the length of the longest text that is masked.
func (s *Secrets) Longest() int {
	if len(s.spellings) == 0 {
		return 0
	}
	return len(s.spellings[0])
}

// overwrite masks data in place.
func (s *Secrets) overwrite(data []byte) {
	for _, secret := range s.spellings {
		for rest := data; ; {
			at := bytes.Index(rest, secret)
			if at < 0 {
				break
			}
			copy(rest[at:], bytes.Repeat([]byte("*"), len(secret)))
			rest = rest[at+len(secret):]
		}
	}
}

// unfinished returns how many bytes at the end of data could be the start of a token. It does not
// ask whether they start a secret, which would be an oracle: a client that has "gh" echoed, and sees it delayed,
// would know that the secret starts so, and could go on byte by byte.
func (s *Secrets) unfinished(data []byte) (count int) {
	for most := min(len(data), s.Longest()-1); count < most && s.inToken[data[len(data)-1-count]]; {
		count++
	}
	return count
}

// Text returns a text with the secrets masked.
func (s *Secrets) Text(text string) string {
	data := []byte(text)
	s.overwrite(data)
	return string(data)
}

// Header masks the values of a header in place, and removes a field that has a secret in its name.
func (s *Secrets) Header(header http.Header) {
	for name, values := range header {
		for i, value := range values {
			values[i] = s.Text(value)
		}
		// Names have had their case changed.
		if slices.ContainsFunc(s.spellings, func(secret []byte) bool {
			return len(name) >= len(secret) && strings.Contains(strings.ToLower(name), strings.ToLower(string(secret)))
		}) {
			delete(header, name)
		}
	}
}

// Error returns err, or a masked one in its place if it quotes a secret, as one about a malformed response may.
func (s *Secrets) Error(err error) error {
	if err != nil {
		if text := s.Text(err.Error()); text != err.Error() {
			return errors.New(text)
		}
	}
	return err
}
