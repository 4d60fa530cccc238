package cordonc.rules.writable_cron_test

test_writable if {
	found := cordonc.findings("writable-cron", `read_write = ["/var/spool"]`)
	found == [`policy.hcl:1:15: warning: write access to "/var/spool" includes scheduled jobs: /var/spool/at, /var/spool/cron`]
}

test_read_only if {
	found := cordonc.findings("writable-cron", `read_only = ["/var/spool"]`)
	found == []
}

test_left_to_writable_home if {
	found := cordonc.findings("writable-cron", `read_write = ["/"]`)
	found == []
}
