# METADATA
# title: idle-ask-path
# description: A path block inside an ask block has no effect.
# custom:
#   why: a path block applies only to paths that are under the ask block's "within" directories and that no grant covers
#   hint: to take something out of a grant, use deny or deny_write
#   needs: [ask.path]
#   flagged: |
#     read_write = ["~/src"]
#     ask {
#       within = ["~"]
#       path {
#         match = "~/src/keys/.*"
#         read  = "deny"
#       }
#     }
#   better: |
#     read_write = ["~/src"]
#     deny       = ["~/src/keys"]
#     ask { within = ["~"] }
package cordonc.rules.idle_ask_path

warn contains {"msg": sprintf("%q restricts nothing, because %s is granted", [block.match, block.inside.path]), "at": block.at} if {
	some block in input.ask.path
	block.inside.kind != "tmpfs"
	restricts(block)
}

warn contains {"msg": sprintf("%q matches nothing that within covers", [block.match]), "at": block.at} if {
	some block in input.ask.path
	block.outside
	not block.inside
}

restricts(block) if block.read != "allow"

restricts(block) if {
	block.write != "allow"
	block.inside.kind == "read_write"
}
