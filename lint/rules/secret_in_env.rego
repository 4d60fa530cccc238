# METADATA
# title: secret-in-env
# description: A value in env looks like a token or a password, or like a URL or connection string that contains one.
# custom:
#   why: anyone who can read the policy, the command line or an emitted file can read the value
#   hint: list the variable in pass_env, which never writes a value to a file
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
