# METADATA
# title: control-port
# description: The command can connect to the port of a service that controls its machine, such as a container engine, debugger or display.
# custom:
#   why: such a service runs what its clients ask, outside the sandbox, and often without a login
#   hint: run the service inside the sandbox; if something else listens there, say so in an ignore comment
#   needs: [loopback_ports.service, allow_hosts.service, endpoint.service]
#   flagged: |
#     loopback_ports = [2375]
#   better: |
#     loopback_ports = [5432]
package cordonc.rules.control_port

warn contains {"msg": sprintf("port %d is usually %s", [entry.port, entry.service]), "at": entry.at} if {
	some list in ["loopback_ports", "allow_hosts", "endpoint"]
	some entry in input[list]
	not entry.denied_by
	not entry.sets_allow
}
