package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// byteRange is the part of a body that a client has asked for. A range could cut a secret into pieces that
// are not recognised, so the server is asked for a margin on each side, which is dropped after masking.
type byteRange struct {
	first, last int64
	// fromEnd is true if the client wants the final bytes, and last is then their number.
	fromEnd bool
}

// The numbers are short enough not to overflow.
var (
	rangeSyntax        = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i:bytes)=(\d{0,18})-(\d{0,18})$`) })
	contentRangeSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?i:bytes) (\d{1,18})-(\d{1,18})/(\d+|\*)$`) })
)

func hasByteUnit(value string) bool { return strings.HasPrefix(strings.ToLower(value), "bytes") }

// widenRange adds the margin to a request's range of bytes, and returns the range as it was, or nil.
// In place of several ranges it asks for the whole, as a server may always answer.
func widenRange(request *http.Request, margin int64) *byteRange {
	values := request.Header.Values("Range")
	// With other methods and units, APIs name what to overwrite, or rows of a table.
	if request.Method != http.MethodGet || !slices.ContainsFunc(values, hasByteUnit) {
		return nil
	}
	request.Header.Del("Range")
	match := rangeSyntax().FindStringSubmatch(strings.Join(values, ","))
	if match == nil {
		return nil
	}
	first, firstErr := strconv.ParseInt(match[1], 10, 64)
	last, lastErr := strconv.ParseInt(match[2], 10, 64)
	switch {
	case firstErr != nil && lastErr == nil:
		request.Header.Set("Range", fmt.Sprintf("bytes=-%d", last+margin))
		return &byteRange{last: last, fromEnd: true}
	case firstErr == nil && lastErr != nil:
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", max(first-margin, 0)))
		return &byteRange{first: first, last: math.MaxInt64}
	case firstErr == nil && first <= last:
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", max(first-margin, 0), last+margin))
		return &byteRange{first: first, last: last}
	}
	return nil
}

// dropMargins leaves a masked response with the range that the client wanted, which is nil if none was widened.
func dropMargins(response *http.Response, wanted *byteRange) error {
	header, request := response.Header, response.Request
	if response.StatusCode != http.StatusPartialContent || request.Method == http.MethodHead || request.Header["Range"] == nil {
		return nil
	}
	match := contentRangeSyntax().FindStringSubmatch(header.Get("Content-Range"))
	if wanted == nil && !hasByteUnit(header.Get("Content-Range")) && !strings.HasPrefix(header.Get("Content-Type"), "multipart/byteranges") {
		return nil
	} else if wanted == nil || match == nil {
		return errors.New("the response cannot be searched for the credential, because it is only a part of a body")
	}
	start, _ := strconv.ParseInt(match[1], 10, 64)
	end, _ := strconv.ParseInt(match[2], 10, 64)
	first, last := max(wanted.first, start), min(wanted.last, end)
	if wanted.fromEnd {
		first, last = max(end+1-wanted.last, start), end
	}
	span := fmt.Sprintf("%d-%d", first, last)
	if first > last { // Only the margin exists.
		response.StatusCode, response.Status = http.StatusRequestedRangeNotSatisfiable, "416 Range Not Satisfiable"
		span, first, last = "*", start, start-1
	}
	response.ContentLength = last - first + 1
	response.Body = &bodyPart{ReadCloser: response.Body, skip: first - start, left: response.ContentLength}
	header.Set("Content-Range", "bytes "+span+"/"+match[3])
	header.Set("Content-Length", strconv.FormatInt(response.ContentLength, 10))
	header.Del("Content-Md5")
	header.Del("Content-Digest")
	return nil
}

// bodyPart passes on a part of a body. It reads the rest too, so that the connection can be used again.
type bodyPart struct {
	io.ReadCloser
	skip, left int64
}

func (b *bodyPart) Read(p []byte) (int, error) {
	skipped, err := io.CopyN(io.Discard, b.ReadCloser, b.skip)
	if b.skip -= skipped; err != nil {
		return 0, err
	} else if b.left == 0 {
		_, err := io.Copy(io.Discard, b.ReadCloser)
		return 0, cmp.Or(err, io.EOF)
	}
	n, err := b.ReadCloser.Read(p[:min(int64(len(p)), b.left)])
	b.left -= int64(n)
	return n, err
}
