package cordonc.rules.unused_gap_test

import data.cordonc.rules.unused_gap as rule
import data.fixture

test_gap if {
	count(rule.warn) == 1 with input as {"unused": [fixture.named("a", {"kind": "gap"})]}
}

test_variable if {
	count(rule.warn) == 0 with input as {"unused": [fixture.named("a", {"kind": "variable"})]}
}

test_gap_of_run if {
	findings := rule.warn with input as {"unused": [fixture.named("sbpl:a", {"kind": "gap", "instead": "a"})]}
	[finding.hint | some finding in findings] == [`write "a" in its place`]
}
