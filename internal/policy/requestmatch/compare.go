package requestmatch

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Filter passes the requests that Deny does not match, if Allow matches them or AllowsAll is set.
type Filter struct {
	Allow, Deny Rules
	AllowsAll   bool
}

// Example is a request without its host.
type Example struct{ Method, Path string }

// Gained returns requests that to passes and from does not: one for each new allow and each lifted deny that lets
// any through. None is missed unless steps falls below zero. An example with %2F is right
// under one reading, and may be refused under the other.
func Gained(from, to Filter, steps *int) (examples []Example) {
	all := slices.Concat(from.Allow, from.Deny, to.Allow, to.Deny)
	*steps -= len(all)
	s := search{steps: steps, methods: distinctMethods(all), filler: unusedLetter(all)}
	allowing, stillDenied, allowedBefore := to.Allow, to.Deny.texts(), from.Allow.texts()
	if to.AllowsAll {
		allowing = Rules{everyRequest()}
	}
	lifted := slices.DeleteFunc(slices.Clone(from.Deny), func(r *Rule) bool { return stillDenied[r.Entry.Text] })
	for _, allow := range allowing {
		if !from.AllowsAll && !allowedBefore[allow.Entry.Text] {
			examples = append(examples, s.example(allow, everyRequest(), from.Allow, to.Deny)...)
		}
	}
	for _, deny := range lifted {
		for _, allow := range allowing {
			if found := s.example(allow, deny, nil, to.Deny); found != nil || *steps < 0 {
				examples = append(examples, found...)
				break
			}
		}
	}
	return examples
}

func everyRequest() *Rule {
	return &Rule{method: anyMethod, globs: []glob{{beforeSegments, inSegments, globEnd}}}
}

func (rules Rules) texts() map[string]bool {
	texts := map[string]bool{}
	for _, rule := range rules {
		texts[rule.Entry.Text] = true
	}
	return texts
}

// distinctMethods returns a method of each class that the rules tell apart, the common ones first.
func distinctMethods(rules Rules) []string {
	methods := []string{"GET", "POST", "PUT", "DELETE", "PATCH", "HEAD"}
	for _, rule := range rules {
		if rule.method != anyMethod && !NeverForwarded(rule.method) && !slices.Contains(methods, rule.method) {
			methods = append(methods, rule.method)
		}
	}
	unnamed := "OPTIONS"
	for slices.Contains(methods, unnamed) {
		unnamed += "X"
	}
	return append(methods, unnamed)
}

// unusedLetter returns a letter that only wildcards match, and that so stands for every other.
func unusedLetter(rules Rules) rune {
	used := map[rune]bool{}
	for _, rule := range rules {
		for _, char := range rule.globs[0] {
			used[fold(char)] = true
		}
	}
	for _, letter := range "xzqjwy0987654321_~" {
		if !used[letter] {
			return letter
		}
	}
	letter := '一'
	for used[letter] {
		letter++
	}
	return letter
}

type search struct {
	steps   *int
	methods []string
	filler  rune
}

// cursor is a glob that has read a part of a path.
type cursor struct {
	glob
	letters letterCase
	id      int
	states  []int
}

func appendCursors(cursors []cursor, rules Rules, method string, letters letterCase) []cursor {
	for _, rule := range rules {
		for _, g := range rule.globs {
			if rule.coversMethod(method) {
				cursors = append(cursors, cursor{g, letters, len(cursors), g.enter(nil, 0)})
			}
		}
	}
	return cursors
}

// example returns at most one request that both allow and deny match, and none of the other rules.
func (s search) example(allow, deny *Rule, otherAllow, otherDeny Rules) []Example {
	for _, method := range s.methods {
		if *s.steps--; *s.steps < 0 || !allow.coversMethod(method) || !deny.coversMethod(method) {
			continue
		}
		avoided := appendCursors(appendCursors(nil, otherAllow, method, exactCase), otherDeny, method, anyCase)
		// The forms without %2F go first, since they have only one reading.
		for _, allowing := range slices.Backward(appendCursors(nil, Rules{allow}, method, exactCase)) {
			for _, denying := range slices.Backward(appendCursors(nil, Rules{deny}, method, anyCase)) {
				if reading, found := s.shortest(prefix{wanted: []cursor{allowing, denying}, avoided: avoided}); found {
					return []Example{{method, escapeReading(reading)}}
				}
			}
		}
	}
	return nil
}

// prefix is the start of a path, with the globs that must match all of it and those that must not and still could.
type prefix struct {
	text            string
	wanted, avoided []cursor
}

// unfinishedSegment returns the last segment with its slash, if that is empty or dots and so cannot end here.
func (p prefix) unfinishedSegment() string {
	if last := p.text[max(strings.LastIndexByte(p.text, '/'), 0):]; last == "/" || isDots(strings.TrimPrefix(last, "/")) {
		return last
	}
	return ""
}

func (p prefix) isAnswer() bool {
	matches := func(c cursor) bool { return c.accepts(c.states) }
	return p.unfinishedSegment() == "" && matches(p.wanted[0]) && matches(p.wanted[1]) && !slices.ContainsFunc(p.avoided, matches)
}

// key is the same for prefixes that the same endings make into answers.
func (p prefix) key() string {
	key := []byte(p.unfinishedSegment())
	for _, c := range slices.Concat(p.wanted, p.avoided) {
		key = fmt.Append(key, c.id, slices.Sorted(slices.Values(c.states)))
	}
	return string(key)
}

func advance(cursors []cursor, char rune) (alive []cursor) {
	for _, c := range cursors {
		if c.states = c.step(nil, c.states, char, c.letters); len(c.states) > 0 {
			alive = append(alive, c)
		}
	}
	return alive
}

// shortest searches breadth first. It tries only characters that a wanted glob spells, since the filler does as well as any other.
func (s search) shortest(start prefix) (reading string, found bool) {
	seen := map[string]bool{}
	for queue := []prefix{start}; len(queue) > 0 && *s.steps >= 0; queue = queue[1:] {
		p := queue[0]
		if p.isAnswer() {
			return p.text, true
		}
		chars := []rune{s.filler, '/'}
		for _, c := range p.wanted {
			for _, state := range c.states {
				if char := c.glob[state]; char >= 0 && !slices.Contains(chars, char) {
					chars = append(chars, char)
				}
			}
		}
		for _, char := range chars {
			next := prefix{text: p.text + string(char), wanted: advance(p.wanted, char)}
			if len(next.wanted) < len(p.wanted) || char == '/' && p.unfinishedSegment() != "" {
				continue
			}
			next.avoided = advance(p.avoided, char)
			for _, c := range slices.Concat(p.wanted, p.avoided) {
				*s.steps -= len(c.states)
			}
			if key := next.key(); !seen[key] {
				seen[key], queue = true, append(queue, next)
			}
		}
	}
	return "", false
}

func escapeReading(reading string) string {
	segments := strings.Split(strings.TrimPrefix(reading, "/"), "/")
	for i, segment := range segments {
		segments[i] = url.PathEscape(splitAtEncodedSlashes(segment))
	}
	return "/" + strings.Join(segments, "/")
}
