package requestmatch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
)

const (
	anyMethod   = "*"
	longestRule = 1024
)

// Rule is an entry of an endpoint's allow or deny.
type Rule struct {
	Entry  diag.Name
	method string
	// globs has a second form if the path has %2F, which some servers take for a slash.
	globs []glob
}

// ParseRule reads a method or "*", a space, and a path in which "*" is any part of one segment and "**" any number of segments.
func ParseRule(entry diag.Name) (*Rule, error) {
	words := strings.Fields(entry.Text)
	if len(words) != 2 {
		return nil, errors.New("it is not a method and a path")
	}
	method, pattern := words[0], words[1]
	if method != anyMethod {
		if err := CheckMethod(method); err != nil {
			return nil, err
		}
	}
	path, err := ParsePath(pattern)
	switch {
	case len(pattern) > longestRule:
		return nil, fmt.Errorf("the path is longer than %d bytes", longestRule)
	case strings.Contains(pattern, "?"):
		return nil, errors.New(`rules do not check the query, and "?" is not a wildcard`)
	case err != nil:
		return nil, fmt.Errorf("the path is malformed: %w", err)
	case slices.ContainsFunc(strings.Split(decode(pattern), "/"), isDots):
		return nil, errors.New(`the path has a "." or ".." segment`)
	case strings.ContainsAny(path.readings[0], `;\?#%`) || strings.Contains(path.Escaped, "%2A"):
		return nil, errors.New(`the path has one of ; \ # %25 %2A %3F, on which servers disagree; "*" matches them`)
	case strings.ContainsAny(pattern, "{}") || strings.Contains(pattern, "/:"):
		return nil, errors.New(`only "*" and "**" are wildcards; write %7B, %7D or %3A for the character itself`)
	}
	rule := &Rule{Entry: entry, method: method}
	for _, reading := range path.readings {
		compiled, err := compileGlob(reading)
		if err != nil {
			return nil, err
		}
		rule.globs = append(rule.globs, compiled)
	}
	return rule, nil
}

// ExactRule returns the text of a rule without wildcards that allows a request, if there is one.
func ExactRule(method string, path Path) (text string, exists bool) {
	text = method + " " + strings.ReplaceAll(path.Escaped, "/:", "/%3A")
	return text, !strings.Contains(text, "*") && NewRules([]diag.Name{{Text: text}}).Allowing(method, path) != nil
}

// CheckMethod returns an error unless the text is a method in capitals. Some servers would take "delete" for DELETE.
func CheckMethod(method string) error {
	if method == "" || strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_") != "" {
		return errors.New("a method is one word in capitals, such as GET")
	}
	return nil
}

// NeverForwarded reports whether a method would echo the request's headers, or open a tunnel past the rules.
func NeverForwarded(method string) bool {
	return method == "TRACE" || method == "TRACK" || method == "CONNECT"
}

// coversMethod takes HEAD for a kind of GET, as servers do.
func (r *Rule) coversMethod(method string) bool {
	return r.method == anyMethod || r.method == method || r.method == "GET" && method == "HEAD"
}

func (r *Rule) matches(method, reading string, letters letterCase) bool {
	return r.coversMethod(method) && slices.ContainsFunc(r.globs, func(g glob) bool { return g.matches(reading, letters) })
}

// Rules is one list of an endpoint.
type Rules []*Rule

// NewRules parses entries that have been validated.
func NewRules(entries []diag.Name) (rules Rules) {
	for _, entry := range entries {
		if rule, err := ParseRule(entry); err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

// Allowing returns a rule that matches the request, provided that one does however a server reads the path. Otherwise it returns nil.
func (rules Rules) Allowing(method string, path Path) (rule *Rule) {
	for _, reading := range slices.Backward(path.readings) {
		if rule = rules.matching(method, reading, exactCase); rule == nil {
			break
		}
	}
	return rule
}

// Denying returns a rule that matches the request as any server could read it, in capitals or not, or nil.
func (rules Rules) Denying(method string, path Path) *Rule {
	for _, reading := range path.readings {
		if rule := rules.matching(method, reading, anyCase); rule != nil {
			return rule
		}
	}
	return nil
}

func (rules Rules) matching(method, reading string, letters letterCase) *Rule {
	for _, rule := range rules {
		if rule.matches(method, reading, letters) {
			return rule
		}
	}
	return nil
}
