# METADATA
# title: code-system-taint
# description: A code block allows an Elixir function with the "system" taint, which is the most dangerous rating.
# custom:
#   why: such a function can run other code, make atoms or reach other processes, which may leave only the sandbox to confine the script
#   hint: wrap what the script needs in a helper, or set max_taint = "io"
#   needs: [code.elixir.allow]
#   flagged: |
#     code "elixir" {
#       allow "String" { only = ["to_atom/1"] }
#     }
#   better: |
#     code "elixir" {
#       allow "String" {}
#     }
package cordonc.rules.code_system_taint

warn contains {"msg": sprintf("%s may lead a script around the allowlist", [entry.name]), "at": entry.at} if {
	some entry in input.code.elixir.allow
	entry.taint == "system"
}
