# METADATA
# title: env-in-output
# description: The policy copies the value of one of your environment variables, so emitted files would contain that value.
# custom:
#   why: the value may be a secret, so build and merge refuse to write it; run still works, because it writes no file
#   hint: list the variable in pass_env, which never writes a value to a file; if it is not a secret, declare a variable block and set it with --var
#   needs: [copied_env]
#   flagged: |
#     env = { GH_TOKEN = env("GH_TOKEN", "") }
#   better: |
#     pass_env = ["GH_TOKEN"]
package cordonc.rules.env_in_output

deny contains {"msg": sprintf("the value of %s would be written into emitted files", [describe(variable.name)]), "at": variable.at} if {
	some variable in input.copied_env
}

describe("") := "a variable of the caller's"

describe(name) := sprintf("the caller's variable %s", [name]) if name != ""
