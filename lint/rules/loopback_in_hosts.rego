# METADATA
# title: loopback-in-hosts
# description: An allow_hosts entry names your own machine, such as localhost, without a port.
# custom:
#   why: the command can connect to every service on your machine's loopback address, and most of them trust whoever connects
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
