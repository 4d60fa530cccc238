package cordonc.rules.writable_home_test

import data.cordonc.rules.writable_home as rule
import data.fixture

test_writable if {
	count(rule.deny) == 1 with input as fixture.reaching("writable-home", "~", {"path": "~", "writable": true})
}

test_read_only if {
	count(rule.deny) == 0 with input as fixture.reaching("writable-home", "~", {"path": "~"})
}

test_root if {
	count(rule.deny) == 0 with input as fixture.reaching("writable-home", "/", {"path": "~", "writable": true})
}
