# METADATA
# title: ask-allows-sensitive
# description: A path block inside an ask block allows access to sensitive files without asking you.
# custom:
#   why: the command can read credentials, or change files that later run outside the sandbox, and nobody is asked
#   hint: narrow the pattern, or add the path to deny
#   needs: [ask.path.opens]
#   flagged: |
#     ask {
#       within = ["~"]
#       path {
#         match = "~/.*"
#         read  = "allow"
#       }
#     }
#   better: |
#     ask {
#       within = ["~"]
#       path {
#         match = "~/notes/.*"
#         read  = "allow"
#       }
#     }
package cordonc.rules.ask_allows_sensitive

warn contains {"msg": sprintf("%q lets the command read %s without a question", [block.match, min(paths)]), "at": block.at} if {
	some block in input.ask.path
	paths := {item.path | some item in block.opens; item.rule == "readable-credentials"; not item.writable}
}

warn contains {"msg": sprintf("%q lets the command write %s without a question", [block.match, min(paths)]), "at": block.at} if {
	some block in input.ask.path
	paths := {item.path | some item in block.opens; startswith(item.rule, "writable-"); item.writable}
}
