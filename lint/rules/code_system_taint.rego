# METADATA
# title: code-system-taint
# description: A code block lets Elixir call a function whose taint is system.
# custom:
#   why: such a function can run other code, make atoms or reach other processes, so only the kernel sandbox may be left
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
