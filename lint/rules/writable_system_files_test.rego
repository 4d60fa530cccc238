package cordonc.rules.writable_system_files_test

import data.cordonc.rules.writable_system_files as rule
import data.fixture

test_writable if {
	count(rule.warn) == 1 with input as fixture.reaching("writable-system-files", "/etc", {"path": "/etc/passwd", "writable": true})
}

test_read_only if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-system-files", "/etc", {"path": "/etc/passwd"})
}

test_left_to_writable_home if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-system-files", "~", {"path": "/etc/passwd", "writable": true})
}
