// Package requestmatch parses the rules of an endpoint, normalises the path of an HTTP request, and matches the two.
package requestmatch

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	longestPath, mostReadings = 16 << 10, 32

	// encodedSlash stands for %2F in a reading. No path can hold this byte itself.
	encodedSlash = "\x00"

	unreserved = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"
	// delimiters may mean one thing to a server as they are and another when encoded, so each stays as it came.
	delimiters = "/!$&'()*+,;=:@[]"
)

// Path is the path of a request, normalised.
type Path struct {
	// Escaped is what must be sent to the server, in place of what the client sent. It has no query.
	Escaped string
	// readings are all that a server could take Escaped for: decoded, with no empty segment and no final slash.
	readings []string
}

// ParsePath normalises a path as it is on the wire. A query after it is dropped, since rules do not judge one.
// Dot segments are resolved, doubled slashes are joined, and each character gets one encoding.
// A path in which only some servers would find a dot segment is an error.
func ParsePath(target string) (Path, error) {
	raw, _, _ := strings.Cut(target, "?")
	if !strings.HasPrefix(raw, "/") {
		return Path{}, errors.New(`it does not start with "/"`)
	}
	escaped, err := normalizeEscapes(raw)
	if err != nil {
		return Path{}, err
	}
	if escaped = removeDotSegments(escaped); len(escaped) > longestPath {
		return Path{}, fmt.Errorf("it is longer than %d bytes", longestPath)
	}
	readings, err := readingsOf(escaped)
	if err != nil {
		return Path{}, err
	}
	return Path{escaped, readings}, nil
}

// Apply makes a URL name this path, and leaves its query alone.
func (p Path) Apply(to *url.URL) {
	to.Opaque, to.RawPath = "", p.Escaped
	to.Path, _ = url.PathUnescape(p.Escaped)
}

// escapeAt returns the byte that text starts by encoding, if it does.
func escapeAt(text string) (byte, bool) {
	if len(text) < 3 || text[0] != '%' {
		return 0, false
	}
	value, err := strconv.ParseUint(text[1:3], 16, 8)
	return byte(value), err == nil
}

func normalizeEscapes(raw string) (string, error) {
	var out strings.Builder
	for i := 0; i < len(raw); i++ {
		char, encoded := escapeAt(raw[i:])
		if encoded {
			i += 2
		} else if char = raw[i]; char == '%' {
			return "", errors.New(`a "%" is not followed by two hexadecimal digits`)
		}
		if strings.IndexByte(unreserved, char) >= 0 || !encoded && strings.IndexByte(delimiters, char) >= 0 {
			out.WriteByte(char)
		} else {
			fmt.Fprintf(&out, "%%%02X", char)
		}
	}
	return out.String(), nil
}

func removeDotSegments(escaped string) string {
	var kept []string
	var segment string
	for segment = range strings.SplitSeq(escaped, "/") {
		if segment == ".." {
			kept = kept[:max(len(kept)-1, 0)]
		} else if segment != "" && segment != "." {
			kept = append(kept, segment)
		}
	}
	if segment == "" || isDots(segment) {
		kept = append(kept, "")
	}
	return "/" + strings.Join(kept, "/")
}

func isDots(segment string) bool { return segment == "." || segment == ".." }

// rereadings are what some servers, or proxies before them, do to a path and others do not.
var rereadings = []func(string) string{
	splitAtEncodedSlashes,
	func(path string) string { return strings.ReplaceAll(path, `\`, "/") },
	dropParameters,
	func(path string) string { return path[:strings.IndexAny(path+"?", "?#")] },
	decode,
}

// readingsOf applies the rereadings in every order, since a request may pass through several servers.
func readingsOf(escaped string) ([]string, error) {
	readings := []string{dropEmptySegments(decode(escaped))}
	if !strings.ContainsAny(escaped, "%;") {
		return readings, nil
	}
	for i := 0; i < len(readings); i++ {
		reading := readings[i]
		switch {
		case len(readings) > mostReadings:
			return nil, errors.New("servers could read it in too many ways")
		case !utf8.ValidString(reading):
			return nil, errors.New("it is not UTF-8")
		case strings.ContainsFunc(splitAtEncodedSlashes(reading), unicode.IsControl):
			return nil, errors.New("it contains a control character")
		case slices.ContainsFunc(strings.Split(reading, "/"), isDots):
			return nil, errors.New(`some servers would find a "." or ".." segment in it`)
		}
		for _, reread := range rereadings {
			if other := dropEmptySegments(reread(reading)); !slices.Contains(readings, other) {
				readings = append(readings, other)
			}
		}
	}
	return readings, nil
}

// decode undoes one layer of percent-encoding. A NUL becomes another control character, which is refused as well.
func decode(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		char, encoded := escapeAt(text[i:])
		if !encoded {
			out.WriteByte(text[i])
			continue
		}
		if i += 2; char == '/' {
			out.WriteString(encodedSlash)
		} else {
			out.WriteByte(max(char, 1))
		}
	}
	return out.String()
}

func splitAtEncodedSlashes(path string) string { return strings.ReplaceAll(path, encodedSlash, "/") }

// dropParameters removes ";name=value" from each segment, as Java's servers do.
func dropParameters(path string) string {
	segments := strings.Split(path, "/")
	for i := range segments {
		segments[i], _, _ = strings.Cut(segments[i], ";")
	}
	return strings.Join(segments, "/")
}

func dropEmptySegments(path string) string {
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	return strings.TrimSuffix(path, "/")
}
