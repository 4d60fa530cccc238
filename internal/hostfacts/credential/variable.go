package credential

import (
	"slices"
	"strings"
)

// The lengths from which a value counts as a secret for its variable's name alone.
const shortestSecret, shortestPassword = 12, 6

var (
	passwordSuffixes = []string{"PASSWORD", "PASSWD", "PASSPHRASE", "_PASS", "_PWD"}
	// With one of secretWords and none of publicWords in its name, a variable is a secret if its value looks random.
	secretWords    = []string{"KEY", "TOKEN", "SECRET", "PASSWORD", "PAT", "AUTH", "CREDENTIALS"}
	publicWords    = []string{"PUBLIC", "PUBLISHABLE", "SITE", "ID", "CACHE", "GPG", "SIGNING", "FINGERPRINT", "HASH", "SHA256"}
	secretSuffixes = []string{"TOKEN", "SECRET", "API_KEY", "APIKEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY", "SECRET_KEY_BASE"}
	tokenPrefixes  = []string{"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk-", "sk_live_", "rk_live_", "pypi-", "hf_", "hvs.", "dop_v1_", "AKIA", "ASIA", "AIza", "eyJ", "npm_", "sk_test_", "whsec_", "AGE-SECRET-KEY-"}
	// clues spare an ordinary value the compiling of any pattern.
	clues = []string{"@", "pass", "pwd", "secret", "token", "key", "sig", "auth", "bearer", "hooks", "ghp_", "github_pat_", "glpat-", "basic ", "-u "}

	wholeToken  = lazy(`^[\w.-]{20,}$`)
	placeholder = lazy(`(?i)\$\{\w+\}|dummy|changeme|placeholder|fake|not.a.|unused|^(postgres|password|secret|example|testing|disabled|required)$`)
	random      = lazy(`^[A-Za-z0-9+][A-Za-z0-9+/]{15,}=*$`)
	// The login of a database that serves only tests on this machine.
	localDefault = lazy(`(?i):(postgres|password|root|guest|test|dummy)@(localhost|127\.0\.0\.1)\b`)
	// A query straight after the host, whose "@" ends no login. A password may have a bare "?" too, but seldom a "name=" after it.
	queryAfterHost = lazy(`(://(?:[\w.-]+|\[[[:xdigit:]:.]+\])(?::\d{1,5})?)([?#][\w.%-]+=)`)
	// Logins outside a URL, as MySQL's driver for Go and Oracle's for Java take them.
	driverLogin = lazy(`^[\w.-]+:[^\s@$][^\s@]*@(tcp|unix)\(|^jdbc:oracle:\w+:\w+/[^\s@$][^\s@]*@`)
	// A setting in a connection string, a query, a list of options or JSON. A path or a reference is no secret.
	setting = lazy(`(?i)(?:(?:password|passwd|\bpwd|secret|token|(?:api|access|account)[_-]?key|\bsig|signature)(?:\s*=|"\s*:)|"auth"\s*:|api-key:|--(?:password|token|api-key) |curl .*-u [\w.-]+:)\s*["']?([^\s"';&,$/~][^\s"';&,]*)`)
	bearer  = lazy(`(?i:^bearer) [\w.~+/-]{8}|^Basic [A-Za-z0-9+/]{12,}=*$|hooks\.slack\.com/services/\w+/\w+/\w|/api/webhooks/\d+/\w`)
)

// InVariable reports whether an environment variable is set to what looks like a secret, or to text with one inside.
func InVariable(name, value string) bool {
	if holdsToken(value) {
		return true
	}
	if namedAsSecret(strings.ToUpper(name), value) && !hasAny(value, strings.HasPrefix, "/", "~", "./") && !placeholder().MatchString(value) {
		return true
	}
	if strings.HasPrefix(value, "/") && !strings.Contains(value, "=") || !hasAny(strings.ToLower(value), strings.Contains, clues...) {
		return false
	}
	value = queryAfterHost().ReplaceAllString(value, "$1/$2")
	return InValue(localDefault().ReplaceAllString(value, "@localhost")) || driverLogin().MatchString(value) || bearer().MatchString(value) ||
		slices.ContainsFunc(setting().FindAllStringSubmatch(value, -1), func(match []string) bool {
			isCount := len(match[1]) < shortestPassword && strings.Trim(match[1], digits) == ""
			return !isCount && !slices.Contains([]string{"true", "false"}, strings.ToLower(match[1]))
		})
}

const digits = "0123456789"

// holdsToken looks for a word that starts as a provider's tokens do. In longer text it must look random too.
func holdsToken(value string) bool {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=:,;&", r) }) {
		if hasAny(word, strings.HasPrefix, tokenPrefixes...) && wholeToken().MatchString(word) && (word == value || opaque().MatchString(word)) {
			return true
		}
	}
	return false
}

func namedAsSecret(name, value string) bool {
	hasWord := func(name, word string) bool { return strings.Contains("_"+name+"_", "_"+word+"_") }
	return len(value) >= shortestPassword && hasAny(name, strings.HasSuffix, passwordSuffixes...) ||
		len(value) >= shortestSecret && hasAny(name, strings.HasSuffix, secretSuffixes...) ||
		hasAny(name, hasWord, secretWords...) && !hasAny(name, hasWord, publicWords...) && strings.ContainsAny(value, digits+"=") && random().MatchString(value)
}

func hasAny(text string, has func(text, part string) bool, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return has(text, part) })
}
