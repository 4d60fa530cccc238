package cordonc.rules.agent_socket_test

import data.cordonc.rules.agent_socket as rule
import data.fixture

test_named if {
	count(rule.warn) == 1 with input as fixture.granting("sockets", "/run/user/1000/keyring/ssh", {})
}

test_another if {
	count(rule.warn) == 0 with input as fixture.granting("sockets", "/run/user/1000/deploy-key.sock", {})
}

test_denied if {
	count(rule.warn) == 0 with input as fixture.granting("sockets", "/run/user/1000/keyring/ssh", {"access": "none"})
}
