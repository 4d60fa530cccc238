package cordonc.rules.host_under_deny_test

import data.cordonc.rules.host_under_deny as rule
import data.fixture

test_denied if {
	count(rule.warn) == 1 with input as fixture.allowing("a.example.com", {"denied_by": fixture.named("*.example.com", {})})
}

test_allowed if {
	count(rule.warn) == 0 with input as fixture.allowing("a.example.com", {})
}
