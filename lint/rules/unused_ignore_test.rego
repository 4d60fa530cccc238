package cordonc.rules.unused_ignore_test

import data.cordonc.rules.unused_ignore as rule
import data.fixture

test_unused if {
	count(rule.warn) == 1 with input as {"ignores": [object.union({"rule": "raw-device", "reason": "why", "known": true, "at": fixture.at}, {"unused": true})]}
}

test_used if {
	count(rule.warn) == 0 with input as {"ignores": [object.union({"rule": "raw-device", "reason": "why", "known": true, "at": fixture.at}, {"unused": false})]}
}

test_depends_on_the_host if {
	count(rule.warn) == 0 with input as {"ignores": [object.union({"rule": "raw-device", "reason": "why", "known": true, "at": fixture.at}, {"unused": true, "rule": "writable-git-hooks"})]}
}
