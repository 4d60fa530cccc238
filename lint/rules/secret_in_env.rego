# METADATA
# title: secret-in-env
# description: env sets a variable to what looks like a token or a password.
# custom:
#   why: the value stands in the policy or on a command line, and in every file built from it
#   hint: name the variable in pass_env, whose values are never written down
#   needs: [env]
#   flagged: |
#     env = { DB_PASSWORD = "x7Kq2mVw9Lp4" }
#   better: |
#     pass_env = ["DB_PASSWORD"]
package cordonc.rules.secret_in_env

# The message never holds the value.
warn contains {"msg": sprintf("%s is set to what looks like a secret", [variable.name]), "at": variable.at} if {
	some variable in input.env
	count(variable.value) >= 12
	secret(variable.name, variable.value)
}

prefixes := ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "sk-", "sk_live_", "pypi-", "AKIA", "AIza", "eyJ"]

secret(_, value) if {
	strings.any_prefix_match(value, prefixes)
	regex.match(`^[\w.-]{20,}$`, value)
}

secret(_, value) if contains(value, "PRIVATE KEY-----")

secret(_, value) if {
	contains(value, "@")
	regex.match(`^[a-z][a-z0-9+]*://[^/:@]*:[^/@]{8,}@`, value)
	not placeholder(value)
}

secret(name, value) if {
	strings.any_suffix_match(upper(name), ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "API_KEY", "APIKEY", "ACCESS_KEY", "SECRET_KEY", "PRIVATE_KEY"])
	not strings.any_prefix_match(value, ["/", "~", "./"])
	not placeholder(value)
}

placeholder(value) if regex.match(`(?i)\$\{\w+\}|dummy|changeme|placeholder|fake|not.a.|unused|:(postgres|password)@`, value)
