package cordonc.rules.shared_terminal_test

import data.cordonc.rules.shared_terminal as rule
import data.fixture

test_off if {
	count(rule.warn) == 1 with input as {"new_session": {"value": false, "at": fixture.at}}
}

test_on if {
	count(rule.warn) == 0 with input as {"new_session": {"value": true, "at": fixture.at}}
}
