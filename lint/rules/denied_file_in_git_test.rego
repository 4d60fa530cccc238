package cordonc.rules.denied_file_in_git_test

import data.cordonc.rules.denied_file_in_git as rule
import data.fixture

test_one_finding_for_each_deny if {
	files := [{"path": path, "by": fixture.pattern("**/*.key", {})} | some path in ["a.key", "b.key", "c.key", "d.key"]]
	found := rule.warn with input as {"repositories": [{"denied": files}]}
	{finding.msg | some finding in found} == {"git's history still holds what is denied here: a.key, b.key, c.key and more"}
}

test_nothing_tracked_is_denied if {
	count(rule.warn) == 0 with input as {"repositories": [{"grant": fixture.grant("read_only", ".", {})}]}
}
