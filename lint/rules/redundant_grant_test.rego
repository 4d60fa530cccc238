package cordonc.rules.redundant_grant_test

import data.cordonc.rules.redundant_grant as rule
import data.fixture

test_same_kind if {
	count(rule.warn) == 1 with input as fixture.granting("read_only", "/a/b", {"above": fixture.grant("read_only", "/a", {"as_written": true})})
}

test_carved_out if {
	count(rule.warn) == 0 with input as fixture.granting("read_only", "/a/b", {"above": fixture.grant("read_write", "/a", {"as_written": true})})
}

test_another_body if {
	count(rule.warn) == 0 with input as fixture.granting("read_only", "/a/b", {"above": fixture.grant("read_only", "/a", {"as_written": true, "body": 2})})
}

test_by_chance if {
	count(rule.warn) == 0 with input as fixture.granting("read_only", "/a/b", {"above": fixture.grant("read_only", "/a", {"as_written": false})})
}

test_creates_the_directory if {
	count(rule.warn) == 0 with input as fixture.granting("read_only", "/a/b", {"ensure_dir": true, "above": fixture.grant("read_only", "/a", {"as_written": true})})
}
