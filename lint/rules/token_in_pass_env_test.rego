package cordonc.rules.token_in_pass_env_test

import data.cordonc.rules.token_in_pass_env as rule
import data.fixture

test_token if {
	count(rule.warn) == 1 with input as fixture.passing_online("GH_TOKEN", {})
}

test_no_network if {
	count(rule.warn) == 0 with input as {"pass_env": [fixture.named("GH_TOKEN", {})]}
}

test_kept_outside if {
	count(rule.warn) == 0 with input as fixture.passing_online("GH_TOKEN", {"unset_by": fixture.named("GH_TOKEN", {})})
}

test_other_variables if {
	every name in ["EDITOR", "MAX_TOKENS", "AWS_SESSION_TOKEN"] {
		count(rule.warn) == 0 with input as fixture.passing_online(name, {})
	}
}
