package cordonc.rules.display_socket_test

import data.cordonc.rules.display_socket as rule
import data.fixture

test_x11 if {
	count(rule.warn) == 1 with input as fixture.granting("sockets", "/tmp/.X11-unix/X0", {})
}

test_wayland if {
	count(rule.note) == 1 with input as fixture.granting("sockets", "/run/user/1000/wayland-0", {})
}

test_virtual_display if {
	count(rule.warn) == 0 with input as fixture.granting("sockets", "/tmp/.X11-unix/X99", {})
}
