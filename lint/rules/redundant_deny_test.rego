package cordonc.rules.redundant_deny_test

import data.cordonc.rules.redundant_deny as rule
import data.fixture

test_same_file if {
	count(rule.note) == 1 with input as {"deny": [fixture.pattern("/a/b", {"covered_by": fixture.pattern("/a", {})})]}
}

test_another_file if {
	count(rule.note) == 0 with input as {"deny": [fixture.pattern("/a/b", {"covered_by": fixture.pattern("/a", {"at": fixture.elsewhere})})]}
}
