// Package credential recognises passwords and tokens in the configuration of tools.
//
// It searches text rather than parsing it, so that a secret is found in a
// comment or after a syntax error too. When in doubt, it finds one.
package credential

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// reference stands in for "${NAME}", which names a secret and is none.
const reference = "\x01"

// shortestToken is the length from which a URL's user name is taken for a token.
const shortestToken = 20

// configTokenStarts begin the tokens that the files of package managers and git can have.
const configTokenStarts = "gho_|ghp_|ghs_|ghu_|github_pat_|glpat-|npm_|pypi-|xoxb-|xoxp-"

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	references = lazy(`\$\{\w+(\?|:?-)?\}|"\$[A-Z_]+"`)
	login      = lazy(`://([^\s/]*)@`)
	token      = lazy(`\b(` + configTokenStarts + `)[\w-]{0,30}[A-Za-z0-9]{20}`)
	header     = lazy(`(?i)authorization: *\w+ +\w`)
	// Yarn 1 puts only a space after a key. INI and YAML can have the value on the next line.
	assignment = lazy(`(?i)(?:(?:token|auth|authident|pass|passwd|password|passphrase|secret|key)["']?[ \t]*[=:]|(?:_authtoken|_auth|_password)"?[ \t]+")` +
		`[ \t]*(?:[\r\n]+[ \t]+)?([^\s,}]*)`)
	// Bundler keeps a login under the name of its host.
	bundlerKey = lazy(`BUNDLE_(\w+?)(?:__|://)`)
	urlPath    = lazy(`://[^\s/]+(/\S*)`)
	opaque     = lazy(`[A-Za-z0-9]{16,}`)
)

// InValue reports whether text has a URL with a password or token, or a token or key of a well-known form.
func InValue(text string) bool {
	// Every run with a preset comes here, so no pattern is compiled or run unless its plain part is in the text.
	return strings.Contains(text, "PRIVATE KEY-----") ||
		strings.Contains(text, "://") && hasLogin(text) ||
		strings.Contains(strings.ToLower(text), "authorization:") && header().MatchString(text) ||
		hasAny(text, strings.Contains, strings.Split(configTokenStarts, "|")...) && token().MatchString(text)
}

func hasLogin(text string) bool {
	for _, match := range login().FindAllStringSubmatch(references().ReplaceAllString(text, reference), -1) {
		user, password, _ := strings.Cut(match[1], ":")
		if strings.Trim(password, reference) != "" || len(user) >= shortestToken {
			return true
		}
	}
	return false
}

// InFile reports whether the text of a package manager's configuration holds a secret.
func InFile(text string) bool {
	// Without its zero bytes, UTF-16 reads as ASCII.
	text = references().ReplaceAllString(strings.ReplaceAll(text, "\x00", ""), reference)
	for _, match := range assignment().FindAllStringSubmatch(text, -1) {
		if value := strings.Trim(match[1], `"':`+reference); value != "" && value != "true" && value != "false" {
			return true
		}
	}
	for _, match := range bundlerKey().FindAllStringSubmatch(text, -1) {
		if !slices.Contains([]string{"BUILD", "GEM", "LOCAL", "MIRROR", "PATH"}, match[1]) {
			return true
		}
	}
	return InValue(text) || InURLPath(text)
}

// InURLPath reports whether text has a URL with what may be a token in its path or query, where some registries take it.
func InURLPath(text string) bool {
	for _, match := range urlPath().FindAllStringSubmatch(text, -1) {
		if slices.ContainsFunc(opaque().FindAllString(match[1], -1), func(word string) bool { return strings.ContainsAny(word, "0123456789") }) {
			return true
		}
	}
	return false
}

// WithoutLogins returns text without the user name and password of each URL.
func WithoutLogins(text string) string { return login().ReplaceAllString(text, "://") }
