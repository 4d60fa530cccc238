# METADATA
# title: shadowed-pass-env
# description: A variable in pass_env is always replaced by env or removed by unset_env.
# custom:
#   why: env and unset_env apply after pass_env, so the command never gets your value
#   hint: remove one of the two
#   needs: [pass_env.set_by, pass_env.unset_by]
#   idle: true
#   flagged: |
#     pass_env = ["EDITOR"]
#     env      = { EDITOR = "vi" }
#   better: |
#     pass_env = ["EDITOR"]
package cordonc.rules.shadowed_pass_env

warn contains {
	"msg": sprintf("%s is passed, and then %s", [entry.name, fate]),
	"at": entry.at,
	"related": [{"msg": sprintf("%s here", [fate]), "at": other.at}],
} if {
	some entry in input.pass_env
	not entry.wildcard
	some fate, field in {"set": "set_by", "unset": "unset_by"}
	other := entry[field]

	# One file may well override another.
	other.at.file == entry.at.file

	# An agent's preset passes a key that, in a run, its credential holds back.
	not startswith(entry.at.file, "preset:")
}
