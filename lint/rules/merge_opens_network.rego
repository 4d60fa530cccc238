# METADATA
# title: merge-opens-network
# description: One part of the policy turns the network off, and another turns it on.
# custom:
#   why: allow_network is true if any part of the policy sets it to true, whatever the order
#   hint: remove allow_network = true, or pass --no-network
#   needs: [allow_network.overrules]
#   flagged: |
#     allow_network = true
#     program "make" {
#       allow_network = false
#     }
#   better: |
#     program "curl" {
#       allow_network = true
#     }
package cordonc.rules.merge_opens_network

network := input.allow_network

warn contains {
	"msg": "allow_network = false has no effect: the network is open",
	"at": network.overrules,
	"related": [{"msg": "opened here", "at": network.at}],
} if {
	network.at.file != "command line"
	not makes_an_exception
}

# A file that says false and then, in a block, true.
makes_an_exception if {
	network.at.file == network.overrules.file
	network.at.line > network.overrules.line
}
