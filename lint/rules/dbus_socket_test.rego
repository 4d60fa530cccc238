package cordonc.rules.dbus_socket_test

import data.cordonc.rules.dbus_socket as rule
import data.fixture

test_named if {
	count(rule.warn) == 1 with input as fixture.granting("sockets", "/run/user/1000/bus", {})
}

test_another if {
	count(rule.warn) == 0 with input as fixture.granting("sockets", "/run/user/1000/myapp/filtered-bus", {})
}

test_denied if {
	count(rule.warn) == 0 with input as fixture.granting("sockets", "/run/user/1000/bus", {"access": "none"})
}
