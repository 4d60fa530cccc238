# METADATA
# title: env-set-and-unset
# description: An environment variable is set in env and also removed by unset_env.
# custom:
#   why: unset_env applies last, so the command does not get the variable
#   hint: remove one of the two
#   needs: [env.unset_by]
#   idle: true
#   flagged: |
#     env       = { DEBUG = "1" }
#     unset_env = ["DEBUG"]
#   better: |
#     env = { DEBUG = "1" }
package cordonc.rules.env_set_and_unset

warn contains {
	"msg": sprintf("%s is both set and unset", [variable.name]),
	"at": variable.at,
	"related": [{"msg": "unset here", "at": variable.unset_by.at}],
} if {
	some variable in input.env

	# To unset is the only way to refuse a preset's variable.
	not startswith(variable.at.file, "preset:")
}
