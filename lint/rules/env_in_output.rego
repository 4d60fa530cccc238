# METADATA
# title: env-in-output
# description: The value of one of the caller's variables becomes part of the policy.
# custom:
#   why: it may be a secret, so build and merge refuse to write it out; run, which writes no file, goes on
#   hint: name it in pass_env, whose values are never written down; if it is no secret, declare a variable and set it with --var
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
