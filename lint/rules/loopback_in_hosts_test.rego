package cordonc.rules.loopback_in_hosts_test

import data.cordonc.rules.loopback_in_hosts as rule
import data.fixture

test_loopback if {
	count(rule.warn) == 1 with input as fixture.allowing("localhost", {"loopback": true, "host": "localhost"})
}

test_one_port if {
	count(rule.warn) == 0 with input as fixture.allowing("localhost:80", {"loopback": true, "host": "localhost", "port": 80})
}

test_elsewhere if {
	count(rule.warn) == 0 with input as fixture.allowing("example.org", {})
}
