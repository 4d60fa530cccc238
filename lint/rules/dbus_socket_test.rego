package cordonc.rules.dbus_socket_test

test_named if {
	found := cordonc.findings("dbus-socket", `sockets = [
		  "/run/user/1000/bus",
		  "/run/dbus",
		]`)
	found == [
		`policy.hcl:2:5: warning: "/run/user/1000/bus" is a message bus of the host`,
		`policy.hcl:3:5: warning: "/run/dbus" is a message bus of the host`,
	]
}

test_another if {
	found := cordonc.findings("dbus-socket", `sockets = ["/run/user/1000/myapp/filtered-bus"]`)
	found == []
}

test_denied if {
	found := cordonc.findings("dbus-socket", `sockets = ["/run/user/1000/bus"]
		deny = ["/run/user/1000/bus"]`)
	found == []
}
