package cordonc.rules.raw_device_test

import data.cordonc.rules.raw_device as rule
import data.fixture

test_named if {
	count(rule.warn) == 1 with input as fixture.granting("devices", "/dev/sda", {})
}

test_another if {
	count(rule.warn) == 0 with input as fixture.granting("devices", "/dev/kvm", {})
}

test_denied if {
	count(rule.warn) == 0 with input as fixture.granting("devices", "/dev/sda", {"access": "none"})
}
