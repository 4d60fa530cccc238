package cordonc.rules.writable_autostart_test

import data.cordonc.rules.writable_autostart as rule
import data.fixture

test_writable if {
	count(rule.warn) == 1 with input as fixture.reaching("writable-autostart", "~/.config", {"path": "~/.config/autostart", "writable": true})
}

test_read_only if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-autostart", "~/.config", {"path": "~/.config/autostart"})
}

test_left_to_writable_home if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-autostart", "~", {"path": "~/.config/autostart", "writable": true})
}
