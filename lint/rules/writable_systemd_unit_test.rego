package cordonc.rules.writable_systemd_unit_test

import data.cordonc.rules.writable_systemd_unit as rule
import data.fixture

test_writable if {
	count(rule.warn) == 1 with input as fixture.reaching("writable-systemd-unit", "~/.config", {"path": "~/.config/systemd", "writable": true})
}

test_read_only if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-systemd-unit", "~/.config", {"path": "~/.config/systemd"})
}

test_left_to_writable_home if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-systemd-unit", "~", {"path": "~/.config/systemd", "writable": true})
}
