# METADATA
# title: exception-without-deny
# description: A deny_except matches nothing that its own body denies.
# custom:
#   why: an exception lifts only the denies beside it, and grants nothing
#   hint: move it next to the deny that it is meant for
#   needs: ["deny_except.!overlaps"]
#   idle: true
#   flagged: |
#     deny        = ["~/.aws"]
#     deny_except = ["~/.ssh/known_hosts"]
#   better: |
#     deny        = ["~/.aws", "~/.ssh"]
#     deny_except = ["~/.ssh/known_hosts"]
package cordonc.rules.exception_without_deny

warn contains {"msg": sprintf("%q is an exception to no deny in the same body", [entry.written]), "at": entry.at} if {
	some entry in input.deny_except
	not entry.overlaps

	# A preset is written for every layout, and the user cannot change it.
	not startswith(entry.at.file, "preset:")
}
