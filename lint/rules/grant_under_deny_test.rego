package cordonc.rules.grant_under_deny_test

import data.cordonc.rules.grant_under_deny as rule
import data.fixture

test_denied if {
	count(rule.warn) == 1 with input as fixture.granting("read_only", "/a", {"denied_by": fixture.pattern("/a", {})})
}

test_open if {
	count(rule.warn) == 0 with input as fixture.granting("read_only", "/a", {})
}

test_a_presets_grant if {
	count(rule.warn) == 0 with input as fixture.granting("read_only", "/a", {"origin": "preset", "denied_by": fixture.pattern("/a", {})})
}
