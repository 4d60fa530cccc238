package cordonc.rules.overruled_profile_test

import data.cordonc.rules.overruled_profile as rule
import data.fixture

test_one_finding_for_a_profile if {
	count(rule.warn) == 1 with input as {"syscalls": {"profile": [fixture.named("p.json", {})], "overruled": [fixture.named("clone", {}), fixture.named("unshare", {})]}}
}

test_another_profile if {
	count(rule.warn) == 0 with input as {"syscalls": {"profile": [fixture.named("p.json", {"at": fixture.elsewhere})], "overruled": [fixture.named("clone", {})]}}
}
