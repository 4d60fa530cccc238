package cordonc.rules.cancelled_deny_test

import data.cordonc.rules.cancelled_deny as rule
import data.fixture

test_covered if {
	count(rule.warn) == 1 with input as {"deny": [fixture.pattern("/a/b", {"lifted_by": fixture.pattern("/a", {})})]}
}

test_in_force if {
	count(rule.warn) == 0 with input as {"deny": [fixture.pattern("/a", {"has_exceptions": true})]}
}
