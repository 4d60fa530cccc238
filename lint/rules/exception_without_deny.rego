# METADATA
# title: exception-without-deny
# description: A deny_except entry matches nothing that is denied in the same body, which means the same file or block.
# custom:
#   why: an exception only lifts a deny in the same file or block, and grants no access by itself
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
