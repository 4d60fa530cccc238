package cordonc.rules.shadowed_pass_env_test

import data.cordonc.rules.shadowed_pass_env as rule
import data.fixture

test_set if {
	count(rule.warn) == 1 with input as {"pass_env": [fixture.named("A", {"set_by": fixture.named("A", {})})], "unset_env": []}
}

test_unset if {
	count(rule.warn) == 1 with input as {"pass_env": [fixture.named("A", {"unset_by": fixture.named("A", {})})], "unset_env": []}
}

test_another_file if {
	count(rule.warn) == 0 with input as {"pass_env": [fixture.named("A", {"set_by": {"at": fixture.elsewhere}})], "unset_env": []}
}
