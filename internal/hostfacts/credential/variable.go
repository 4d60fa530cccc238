package credential

import (
	"slices"
	"strings"
)

// shortestSecret is the length from which a value counts as a secret for its variable's name alone.
const shortestSecret = 12

var (
	secretSuffixes = []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "_PASS", "_PWD", "API_KEY", "APIKEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY", "SECRET_KEY_BASE"}
	tokenPrefixes  = []string{"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk-", "sk_live_", "rk_live_", "pypi-", "hf_", "hvs.", "dop_v1_", "AKIA", "ASIA", "AIza", "eyJ"}
	// clues spare an ordinary value the compiling of any pattern.
	clues = []string{"@", "pass", "pwd", "secret", "token", "key", "sig", "auth", "bearer", "hooks", "ghp_", "github_pat_", "glpat-"}

	wholeToken  = lazy(`^[\w.-]{20,}$`)
	placeholder = lazy(`(?i)\$\{\w+\}|dummy|changeme|placeholder|fake|not.a.|unused`)
	// The login of a database that serves only tests on this machine.
	localDefault = lazy(`(?i):(postgres|password|root|guest|test|dummy)@(localhost|127\.0\.0\.1)\b`)
	// Logins outside a URL, as MySQL's driver for Go and Oracle's for Java take them.
	driverLogin = lazy(`^[\w.-]+:[^\s@$][^\s@]*@(tcp|unix)\(|^jdbc:oracle:\w+:\w+/[^\s@$][^\s@]*@`)
	// A setting in a connection string, a query, a list of options or JSON. A path or a reference is no secret.
	setting = lazy(`(?i)(?:(?:password|passwd|\bpwd|secret|token|(?:api|access|account)[_-]?key|\bsig|signature)(?:\s*=|"\s*:)|--password )\s*["']?([^\s"';&,$/~][^\s"';&,]*)`)
	bearer  = lazy(`(?i:^bearer) [\w.~+/-]{8}|hooks\.slack\.com/services/\w+/\w+/\w|/api/webhooks/\d+/\w`)
)

// InVariable reports whether an environment variable is set to what looks like a secret, or to text with one inside.
func InVariable(name, value string) bool {
	if hasAny(value, strings.HasPrefix, tokenPrefixes...) && wholeToken().MatchString(value) {
		return true
	}
	if len(value) >= shortestSecret && hasAny(strings.ToUpper(name), strings.HasSuffix, secretSuffixes...) &&
		!hasAny(value, strings.HasPrefix, "/", "~", "./") && !placeholder().MatchString(value) {
		return true
	}
	if strings.HasPrefix(value, "/") && !strings.Contains(value, "=") || !hasAny(strings.ToLower(value), strings.Contains, clues...) {
		return false
	}
	return InValue(localDefault().ReplaceAllString(value, "@localhost")) || driverLogin().MatchString(value) || bearer().MatchString(value) ||
		slices.ContainsFunc(setting().FindAllStringSubmatch(value, -1), func(match []string) bool {
			return !slices.Contains([]string{"true", "false", "0", "1"}, strings.ToLower(match[1]))
		})
}

func hasAny(text string, has func(text, part string) bool, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return has(text, part) })
}
