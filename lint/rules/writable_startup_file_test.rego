package cordonc.rules.writable_startup_file_test

import data.cordonc.rules.writable_startup_file as rule
import data.fixture

test_writable if {
	count(rule.warn) == 1 with input as fixture.reaching("writable-startup-file", "~/.config", {"path": "~/.config/fish", "writable": true})
}

test_read_only if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-startup-file", "~/.config", {"path": "~/.config/fish"})
}

test_left_to_writable_home if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-startup-file", "~", {"path": "~/.config/fish", "writable": true})
}
