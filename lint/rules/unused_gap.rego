# METADATA
# title: unused-gap
# description: accept_gaps names a gap that the policy does not have, in any emitted file or under run, on any system.
# custom:
#   why: if a later change caused this gap, the entry would accept it without anyone noticing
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
	"why": "run can have the gap, and this entry does not accept it there",
	"hint": sprintf("write %q in its place", [entry.instead]),
	"at": entry.at,
} if {
	some entry in input.unused
	entry.kind == "gap"
	entry.instead
}
