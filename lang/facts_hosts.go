package lang

import (
	"cmp"
	"net"
	"net/url"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
)

// urlHosts is url_hosts(variables): the host and port of the URL in each of the caller's variables that is set.
func urlHosts(s *scope, args []value) cty.Value {
	names, ok := s.texts(args[0])
	if !ok {
		return cty.DynamicVal
	}
	var hosts []string
	for _, name := range names {
		if s.Host.Env[name] == "" {
			continue
		}
		host, ok := hostOfURL(s.Host.Env[name])
		if !ok {
			// The value is not shown, since a URL can contain a password.
			return s.fail(diag.Errorf(args[0].at, "the environment variable %s is not an http or https URL of one host", name).
				WithHint("set it to a URL such as https://gateway.example.org, or unset it"))
		}
		hosts = append(hosts, host)
	}
	return stringTuple(hosts)
}

// hostOfURL returns an entry of allow_hosts that matches one port of one host, and is never a wildcard.
func hostOfURL(text string) (host string, ok bool) {
	parsed, err := url.Parse(text)
	if err != nil {
		return "", false
	}
	port := map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
	if _, err := hostmatch.ParseHost(parsed.Hostname()); err != nil || port == "" {
		return "", false
	}
	return net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), port)), true
}
