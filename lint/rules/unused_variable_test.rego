package cordonc.rules.unused_variable_test

import data.cordonc.rules.unused_variable as rule
import data.fixture

test_variable if {
	count(rule.warn) == 1 with input as {"unused": [fixture.named("a", {"kind": "variable"})]}
}

test_local if {
	count(rule.warn) == 1 with input as {"unused": [fixture.named("a", {"kind": "local"})]}
}

test_gap if {
	count(rule.warn) == 0 with input as {"unused": [fixture.named("a", {"kind": "gap"})]}
}
