package cordonc.rules.idle_endpoint_allow_test

import data.cordonc.rules.idle_endpoint_allow as rule
import data.fixture

test_opened if {
	count(rule.warn) == 1 with input as fixture.endpoint({"sets_allow": true, "opened_at": fixture.elsewhere})
}

test_only_deny if {
	count(rule.warn) == 0 with input as fixture.endpoint({"opened_at": fixture.elsewhere})
}

test_alone if {
	count(rule.warn) == 0 with input as fixture.endpoint({"sets_allow": true})
}
