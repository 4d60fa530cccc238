package cordonc.rules.writable_cron_test

import data.cordonc.rules.writable_cron as rule
import data.fixture

test_writable if {
	count(rule.warn) == 1 with input as fixture.reaching("writable-cron", "/var/spool", {"path": "/var/spool/cron", "writable": true})
}

test_read_only if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-cron", "/var/spool", {"path": "/var/spool/cron"})
}

test_left_to_writable_home if {
	count(rule.warn) == 0 with input as fixture.reaching("writable-cron", "~", {"path": "/var/spool/cron", "writable": true})
}
