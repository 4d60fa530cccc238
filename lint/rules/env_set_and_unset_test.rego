package cordonc.rules.env_set_and_unset_test

import data.cordonc.rules.env_set_and_unset as rule
import data.fixture

test_both if {
	count(rule.warn) == 1 with input as {"env": [fixture.named("A", {"unset_by": fixture.named("A", {})})]}
}

test_only_set if {
	count(rule.warn) == 0 with input as {"env": [fixture.named("A", {"value": "b"})]}
}

test_set_by_a_preset if {
	count(rule.warn) == 0 with input as {"env": [fixture.named("A", {"at": {"file": "preset:go"}, "unset_by": fixture.named("A", {})})]}
}
