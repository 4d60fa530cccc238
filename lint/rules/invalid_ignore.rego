# METADATA
# title: invalid-ignore
# description: An ignore comment names an unknown rule, gives no reason, or names a rule that the settings require.
# custom:
#   why: the comment silences nothing
#   hint: write "# cordonc:ignore RULE reason"
#   needs: [ignores]
#   flagged: |
#     # cordonc:ignore raw-device
#     devices = ["/dev/kvm"]
#   better: |
#     # cordonc:ignore raw-device the tests format this disk
#     devices = ["/dev/loop7"]
package cordonc.rules.invalid_ignore

warn contains object.union(problem(comment), {"at": comment.at}) if some comment in input.ignores

problem(comment) := {"msg": sprintf("there is no rule named %q", [comment.rule]), "hint": advice(comment)} if {
	not comment.known
} else := {"msg": sprintf("%s is required, and cannot be silenced", [comment.rule]), "hint": "mend the finding"} if {
	comment.required
} else := {"msg": "the ignore comment gives no reason"} if {
	comment.reason == ""
}

advice(comment) := sprintf("did you mean %q?", [comment.closest]) if comment.closest

else := "cordonc lint --list names the rules"
