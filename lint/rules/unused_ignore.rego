# METADATA
# title: unused-ignore
# description: An ignore comment does not silence any finding.
# custom:
#   why: if a later change caused a finding here, the comment would hide it
#   hint: remove it, or move it to the line above the entry
#   needs: [ignores.unused]
#   flagged: |
#     # cordonc:ignore raw-device the tests format this disk
#     devices = ["/dev/kvm"]
#   better: |
#     # cordonc:ignore raw-device the tests format this disk
#     devices = ["/dev/loop7"]
package cordonc.rules.unused_ignore

# These fire on one machine and not on the next.
depends_on_host := {"readable-credentials", "single-writable-file", "writable-git-hooks", "writable-path-dir"}

warn contains {"msg": sprintf("%s has no finding for this comment to silence", [comment.rule]), "at": comment.at, "remove": true} if {
	some comment in input.ignores
	comment.unused
	not comment.rule in depends_on_host
}
