# METADATA
# title: secret-in-env
# description: env sets a variable to what looks like a token or a password, or to a URL or connection string with one inside.
# custom:
#   why: the value stands in the policy or on a command line, and in every file built from it
#   hint: name the variable in pass_env, whose values are never written down
#   needs: [env.secret]
#   flagged: |
#     env = { DB_PASSWORD = "x7Kq2mVw9Lp4" }
#   better: |
#     pass_env = ["DB_PASSWORD"]
package cordonc.rules.secret_in_env

# The message never contains the value.
warn contains {"msg": sprintf("%s is set to what looks like a secret", [variable.name]), "at": variable.at} if {
	some variable in input.env
	variable.secret
}
