# METADATA
# title: token-in-pass-env
# description: pass_env gives a token to a command that has network access. An endpoint could keep the token outside the sandbox.
# custom:
#   why: the command can print the token, store it, or send it to any host that it reaches
#   hint: take it out of pass_env, and name it in a credential block of the endpoint that needs it
#   needs: ["pass_env.name=*_TOKEN|*_API_KEY"]
#   flagged: |
#     allow_hosts = ["api.github.com:443"]
#     pass_env    = ["GH_TOKEN"]
#   better: |
#     endpoint "api.github.com:443" {
#       credential "GH_TOKEN" {}
#     }
package cordonc.rules.token_in_pass_env

warn contains {"msg": sprintf("the command has %s, which an endpoint could add to its requests instead", [entry.name]), "at": entry.at} if {
	has_network
	some entry in input.pass_env
	strings.any_suffix_match(entry.name, ["_TOKEN", "_API_KEY"])
	not entry.wildcard
	not entry.unset_by
	not entry.set_by

	# AWS's clients sign each request with a key, so they must have it.
	not startswith(entry.name, "AWS_")

	# The user cannot edit a preset.
	not startswith(entry.at.file, "preset:")
}

has_network if input.allow_network.value

has_network if count(input.allow_hosts) > 0

has_network if count(input.endpoint) > 0
