package cordonc.rules.exception_without_deny_test

import data.cordonc.rules.exception_without_deny as rule
import data.fixture

test_alone if {
	count(rule.warn) == 1 with input as {"deny_except": [fixture.pattern("/a", {})]}
}

test_under_a_deny if {
	count(rule.warn) == 0 with input as {"deny_except": [fixture.pattern("/a/b", {"overlaps": fixture.pattern("/a", {})})]}
}
