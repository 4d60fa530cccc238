package cordonc.rules.metadata_service_test

import data.cordonc.rules.metadata_service as rule
import data.fixture

test_covered if {
	count(rule.warn) == 1 with input as fixture.allowing("169.254.0.0/16", {"range": "169.254.0.0/16"})
}

test_another_port if {
	count(rule.warn) == 0 with input as fixture.allowing("0.0.0.0/0:443", {"range": "0.0.0.0/0", "port": 443})
}

test_denied if {
	count(rule.warn) == 0 with input as object.union(fixture.allowing("0.0.0.0/0", {"range": "0.0.0.0/0"}), {"deny_hosts": [{"range": "169.254.0.0/16"}]})
}
