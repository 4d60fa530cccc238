package cordonc.rules.invalid_ignore_test

import data.cordonc.rules.invalid_ignore as rule
import data.fixture

test_unknown if {
	count(rule.warn) == 1 with input as {"ignores": [object.union({"rule": "raw-device", "reason": "why", "known": true, "at": fixture.at}, {"known": false})]}
}

test_required if {
	count(rule.warn) == 1 with input as {"ignores": [object.union({"rule": "raw-device", "reason": "why", "known": true, "at": fixture.at}, {"required": true})]}
}

test_no_reason if {
	count(rule.warn) == 1 with input as {"ignores": [object.union({"rule": "raw-device", "reason": "why", "known": true, "at": fixture.at}, {"reason": ""})]}
}

test_valid if {
	count(rule.warn) == 0 with input as {"ignores": [object.union({"rule": "raw-device", "reason": "why", "known": true, "at": fixture.at}, {})]}
}
