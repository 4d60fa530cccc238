# METADATA
# title: code-only-narrows-nothing
# description: A code block lists some functions of a module in "only", but the whole module is already allowed.
# custom:
#   why: the "only" list adds to what is allowed and takes nothing away, so a script can call the rest of the module too
#   hint: to take functions away, list them in the "except" attribute
#   needs: [code.elixir.allow.whole_module]
#   idle: true
#   flagged: |
#     code "elixir" {
#       sets = ["pure"]
#       allow "String" { only = ["reverse/1"] }
#     }
#   better: |
#     code "elixir" {
#       sets = ["pure"]
#       allow "String" { except = ["duplicate/2"] }
#     }
package cordonc.rules.code_only_narrows_nothing

note contains {
	"msg": sprintf("naming %s changes nothing: the rest of %s is allowed too", [entry.name, entry.module]),
	"at": entry.at,
	"related": [{"msg": "allowed here", "at": entry.whole_module}],
} if {
	some entry in input.code.elixir.allow
}
