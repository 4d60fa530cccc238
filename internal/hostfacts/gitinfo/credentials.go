package gitinfo

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/hostfacts/credential"
)

func (c config) credential() string {
	if i := slices.IndexFunc(c, func(s setting) bool { return s.credential() != "" }); i >= 0 {
		return c[i].credential()
	}
	return ""
}

// credential describes the secret that a setting holds. It uses no text of the file, which a link may have chosen.
func (s setting) credential() string {
	name := s.key[strings.LastIndexByte(s.key, '.')+1:]
	isSecret := func(word string) bool { return strings.HasSuffix(name, word) }
	switch {
	case s.value != "" && name == "extraheader":
		return "http.extraheader"
	case strings.Contains(s.key, "@") && credential.InValue(s.key) || strings.ContainsAny(s.value, "@_-:") && credential.InValue(s.value):
		return "a URL or command with a password or token"
	case s.value != "" && slices.ContainsFunc([]string{"token", "pass", "password", "secret", "apikey"}, isSecret) && name != "askpass",
		name == "helper" && strings.Contains(s.value, "password="):
		return "a password or token"
	}
	return ""
}
