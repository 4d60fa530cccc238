package cordonc.rules.conflicting_grants_test

import data.cordonc.rules.conflicting_grants as rule
import data.fixture

test_one_body if {
	count(rule.deny) == 1 with input as fixture.granting("read_write", "/a", {"rivals": [fixture.grant("read_only", "/a", {"earlier": true})]})
}

test_tmpfs_from_another_body if {
	count(rule.deny) == 1 with input as fixture.granting("read_write", "/a", {"rivals": [fixture.grant("tmpfs", "/a", {"earlier": true, "body": 2})]})
}

test_mount if {
	count(rule.deny) == 1 with input as fixture.granting("read_only", "/a", {"rivals": [fixture.grant("read_only", "/a", {"earlier": true, "body": 2, "from": "/b"})]})
}

test_two_bodies if {
	count(rule.deny) == 0 with input as fixture.granting("read_write", "/a", {"rivals": [fixture.grant("read_only", "/a", {"earlier": true, "body": 2})]})
}

test_tmpfs_twice if {
	count(rule.deny) == 0 with input as fixture.granting("tmpfs", "/a", {"rivals": [fixture.grant("tmpfs", "/a", {"earlier": true, "body": 2})]})
}
