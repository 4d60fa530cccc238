package cordonc.rules.merge_opens_network_test

import data.cordonc.rules.merge_opens_network as rule
import data.fixture

test_another_file if {
	count(rule.warn) == 1 with input as {"allow_network": {"value": true, "at": fixture.elsewhere, "overrules": fixture.at}}
}

test_a_flag if {
	count(rule.warn) == 0 with input as {"allow_network": {"value": true, "at": {"file": "command line"}, "overrules": fixture.at}}
}

test_a_later_block if {
	count(rule.warn) == 0 with input as {"allow_network": {"value": true, "at": {"file": "policy.hcl", "line": 5}, "overrules": fixture.at}}
}

test_unopposed if {
	count(rule.warn) == 0 with input as {"allow_network": {"value": true, "at": fixture.at}}
}
