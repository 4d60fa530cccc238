package cordonc.rules.dangerous_mach_service_test

import data.cordonc.rules.dangerous_mach_service as rule
import data.fixture

test_keychain if {
	count(rule.warn) == 1 with input as {"mach_services": [fixture.named("com.apple.secd", {})]}
}

test_certificates if {
	count(rule.warn) == 0 with input as {"mach_services": [fixture.named("com.apple.trustd.agent", {})]}
}
