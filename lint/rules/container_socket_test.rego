package cordonc.rules.container_socket_test

import data.cordonc.rules.container_socket as rule
import data.fixture

test_named if {
	count(rule.deny) == 1 with input as fixture.granting("sockets", "/var/run/docker.sock", {})
}

test_another if {
	count(rule.deny) == 0 with input as fixture.granting("sockets", "/run/postgresql/.s.PGSQL.5432", {})
}

test_denied if {
	count(rule.deny) == 0 with input as fixture.granting("sockets", "/var/run/docker.sock", {"access": "none"})
}
