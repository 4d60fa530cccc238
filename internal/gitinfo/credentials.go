package gitinfo

import (
	"net/url"
	"slices"
	"strings"
)

// Credential returns the kind of the first secret in the repository's own configuration, or "".
func (r Repository) Credential() string {
	return readConfig(r.host, r.CommonDir+"/config").credential()
}

// credential describes the first setting that holds a secret, without any part of the secret.
func (c config) credential() string {
	for _, s := range c {
		section, rest, _ := strings.Cut(s.key, ".")
		dot := strings.LastIndexByte(rest, '.')
		subsection, name := rest[:max(dot, 0)], rest[dot+1:]
		isSecret := func(word string) bool { return strings.HasSuffix(name, word) }
		switch {
		case hasLogin(subsection) || hasLogin(s.value):
			return "a URL with a password or token"
		case s.value != "" && slices.ContainsFunc([]string{"extraheader", "token", "pass", "password", "secret", "apikey"}, isSecret) && name != "askpass",
			name == "helper" && strings.Contains(s.value, "password="):
			return section + "." + name
		}
	}
	return ""
}

// hasLogin reports whether text is a URL with a password, or with a user name that is long enough to be a token.
func hasLogin(text string) bool {
	const shortestToken = 20
	if !strings.Contains(text, "://") {
		return false
	}
	u, err := url.Parse(text)
	if err != nil {
		return strings.Contains(text, "@")
	}
	_, hasPassword := u.User.Password()
	return hasPassword || len(u.User.Username()) >= shortestToken
}
