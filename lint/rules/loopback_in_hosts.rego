# METADATA
# title: loopback-in-hosts
# description: allow_hosts names the machine itself, and no port.
# custom:
#   why: every service on the host's loopback is open to the command, and most of them trust whoever connects
#   hint: add the port, or list it in loopback_ports
#   needs: [allow_hosts.loopback]
#   flagged: |
#     allow_hosts = ["localhost"]
#   better: |
#     loopback_ports = [5432]
package cordonc.rules.loopback_in_hosts

warn contains {"msg": sprintf("%q opens every port of the host's loopback", [entry.name]), "at": entry.at} if {
	some entry in input.allow_hosts
	entry.loopback
	not entry.port

	# A name under localhost opens nothing until its address is allowed too.
	not endswith(entry.host, ".localhost")
}
