# METADATA
# title: dbus-socket
# description: The command can connect to D-Bus, the message bus of Linux services, or to systemd's own socket.
# custom:
#   why: services on the bus start programs outside the sandbox on request
#   hint: filter the bus with xdg-dbus-proxy, and grant the proxy's socket
#   needs: [sockets]
#   flagged: |
#     sockets = ["/run/user/1000/bus"]
#   better: |
#     sockets = ["/run/user/1000/myapp/filtered-bus"]
package cordonc.rules.dbus_socket

patterns := [
	`/dbus/system_bus_socket$`,
	`^/run/user/[0-9]+/bus$`,
	`^/tmp/dbus-`,
	`/systemd/private$`,
	`^(/var)?/run/(dbus|systemd|user|user/[0-9]+(/systemd)?)$`,
	`/at-spi/bus`,
	`/systemd/io\.systemd\.`,
]

warn contains {"msg": sprintf("%q is a message bus of the host", [grant.written]), "at": grant.at} if {
	some grant in input.sockets
	grant.access != "none"
	some path in [grant.path, grant.written]
	regex.match(concat("|", patterns), path)
}
