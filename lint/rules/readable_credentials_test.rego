package cordonc.rules.readable_credentials_test

import data.cordonc.rules.readable_credentials as rule
import data.fixture

test_named if {
	count(rule.warn) == 1 with input as fixture.reaching("readable-credentials", "~/.aws", {"path": "~/.aws", "named": true})
}

test_swept_in if {
	count(rule.warn) == 1 with input as fixture.reaching("readable-credentials", "~", {"path": "~/.aws", "on_host": {"exists": true}})
}

test_with_network if {
	count(rule.deny) == 1 with input as object.union(fixture.reaching("readable-credentials", "~/.aws", {"path": "~/.aws", "named": true}), {"allow_network": {"value": true, "at": fixture.at}})
}

test_swept_in_with_hosts if {
	count(rule.deny) == 1 with input as object.union(fixture.reaching("readable-credentials", "~", {"path": "~/.aws", "on_host": {"exists": true}}), fixture.allowing("example.org", {}))
}

test_named_with_hosts if {
	[count(rule.deny), count(rule.warn)] == [0, 1] with input as object.union(fixture.reaching("readable-credentials", "~/.npmrc", {"path": "~/.npmrc", "named": true}), fixture.allowing("example.org", {}))
}

test_absent_with_network if {
	count(rule.deny) == 0 with input as object.union(fixture.reaching("readable-credentials", "~", {"path": "~/.ssh"}), {"allow_network": {"value": true, "at": fixture.at}})
}

test_absent if {
	count(rule.warn) == 0 with input as fixture.reaching("readable-credentials", "~", {"path": "~/.aws"})
}

test_known_hosts if {
	count(rule.warn) == 0 with input as fixture.reaching("readable-credentials", "~/.ssh/known_hosts", {"path": "~/.ssh", "named": true, "source": "/h/.ssh/known_hosts"})
}
