# METADATA
# title: unused-gap
# description: An accepted gap arises neither in an emitted file nor under run, on any host.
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
	not entry.instead
}

warn contains {
	"msg": sprintf("%q is about an emitted file, which does not have that gap", [entry.name]),
	"why": "run can have the gap, and this entry does not let it go on",
	"hint": sprintf("write %q in its place", [entry.instead]),
	"at": entry.at,
} if {
	some entry in input.unused
	entry.kind == "gap"
	entry.instead
}
