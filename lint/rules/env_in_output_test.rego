package cordonc.rules.env_in_output_test

import data.cordonc.rules.env_in_output as rule
import data.fixture

test_named if {
	count(rule.deny) == 1 with input as {"copied_env": [fixture.named("TOKEN", {})]}
}

test_computed_name if {
	count(rule.deny) == 1 with input as {"copied_env": [fixture.named("", {})]}
}

test_passed if {
	count(rule.deny) == 0 with input as {"copied_env": [], "pass_env": [fixture.named("TOKEN", {})]}
}
