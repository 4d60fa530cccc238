# METADATA
# title: hosts-with-open-network
# description: The policy lists hosts in allow_hosts, but allow_network allows every host anyway.
# custom:
#   why: the list looks like a limit, but the command can connect anywhere
#   hint: remove allow_network, which allow_hosts does not need
#   needs: ["allow_hosts&allow_network.value"]
#   flagged: |
#     allow_network = true
#     allow_hosts   = ["registry.example.org"]
#   better: |
#     allow_hosts = ["registry.example.org"]
package cordonc.rules.hosts_with_open_network

warn contains {
	"msg": "allow_hosts limits nothing: the network is open",
	"at": input.allow_hosts[0].at,
	"related": [{"msg": "opened here", "at": input.allow_network.at}],
} if {
	input.allow_network.value

	# The flag is a deliberate exception for one run.
	input.allow_network.at.file != "command line"
}
