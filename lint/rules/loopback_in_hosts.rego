# METADATA
# title: loopback-in-hosts
# description: allow_hosts names the machine itself.
# custom:
#   why: a name that leads to the loopback is refused, and most clients never ask a proxy for a loopback address
#   hint: list the port in loopback_ports
#   needs: [allow_hosts.loopback]
#   flagged: |
#     allow_hosts = ["localhost:5432"]
#   better: |
#     loopback_ports = [5432]
package cordonc.rules.loopback_in_hosts

warn contains {"msg": sprintf("%q is on the host's loopback", [entry.name]), "at": entry.at} if {
	some entry in input.allow_hosts
	entry.loopback
}
