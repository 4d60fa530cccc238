# METADATA
# title: unused-gap
# description: An accepted gap does not arise on any target.
# custom:
#   why: it would hide the gap if a later change brought it about
#   hint: remove it
#   needs: [unused]
#   flagged: |
#     accept_gaps = ["pass-env"]
#   better: |
#     pass_env    = ["EDITOR"]
#     accept_gaps = ["pass-env"]
package cordonc.rules.unused_gap

warn contains {"msg": sprintf("the policy does not have the gap %q", [entry.name]), "at": entry.at} if {
	some entry in input.unused
	entry.kind == "gap"
}
