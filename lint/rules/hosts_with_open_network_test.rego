package cordonc.rules.hosts_with_open_network_test

import data.cordonc.rules.hosts_with_open_network as rule
import data.fixture

test_open if {
	count(rule.warn) == 1 with input as object.union(fixture.allowing("example.org", {}), {"allow_network": {"value": true, "at": fixture.at}})
}

test_flag if {
	count(rule.warn) == 0 with input as object.union(fixture.allowing("example.org", {}), {"allow_network": {"value": true, "at": {"file": "command line"}}})
}

test_closed if {
	count(rule.warn) == 0 with input as object.union(fixture.allowing("example.org", {}), {"allow_network": {"value": false, "at": fixture.at}})
}
