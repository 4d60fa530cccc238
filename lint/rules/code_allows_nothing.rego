# METADATA
# title: code-allows-nothing
# description: An entry in a code block does not allow any function.
# custom:
#   why: a script that calls it is refused, though the policy seems to allow it
#   hint: check the spelling, list the functions in the "only" attribute, or remove the entry
#   needs: [code.elixir.allow.refused]
#   idle: true
#   flagged: |
#     code "elixir" {
#       max_taint = "pure"
#       allow "File" {}
#     }
#   better: |
#     code "elixir" {
#       max_taint = "io"
#       allow "File" {}
#     }
package cordonc.rules.code_allows_nothing

warn contains {"msg": sprintf("%s stays refused: %s", [entry.name, entry.refused]), "at": entry.at} if {
	# The modules of helpers have no taint, and an allow block can still contain their exceptions.
	count(input.code.elixir.helpers) == 0
	some entry in input.code.elixir.allow
}
