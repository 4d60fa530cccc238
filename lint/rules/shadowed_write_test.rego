package cordonc.rules.shadowed_write_test

import data.cordonc.rules.shadowed_write as rule
import data.fixture

test_writable if {
	count(rule.warn) == 1 with input as fixture.granting("read_write", "/a", {"write_denied_by": fixture.pattern("/a", {})})
}

test_read_only if {
	count(rule.warn) == 0 with input as fixture.granting("read_only", "/a", {"write_denied_by": fixture.pattern("/a", {})})
}
