package cordonc.rules.multiplexer_socket_test

import data.cordonc.rules.multiplexer_socket as rule
import data.fixture

test_named if {
	count(rule.warn) == 1 with input as fixture.granting("sockets", "/tmp/tmux-1000/default", {})
}

test_another if {
	count(rule.warn) == 0 with input as fixture.granting("sockets", "/run/postgresql/.s.PGSQL.5432", {})
}

test_denied if {
	count(rule.warn) == 0 with input as fixture.granting("sockets", "/tmp/tmux-1000/default", {"access": "none"})
}
