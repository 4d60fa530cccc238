package cordonc.rules.broad_host_test

import data.cordonc.rules.broad_host as rule
import data.fixture

test_suffix if {
	count(rule.warn) == 1 with input as fixture.allowing("*.org", {"public_suffix": true})
}

test_every_address if {
	count(rule.warn) == 1 with input as fixture.allowing("::/0", {"range": "::/0"})
}

test_private_network if {
	count(rule.warn) == 0 with input as fixture.allowing("fc00::/7", {"range": "fc00::/7"})
}

test_own_domain if {
	count(rule.warn) == 0 with input as fixture.allowing("*.example.org", {})
}
