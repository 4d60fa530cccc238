package cordonc.rules.dangerous_mach_service_test

test_keychain if {
	found := cordonc.findings("dangerous-mach-service", `platform "darwin" { mach_services = ["com.apple.secd"] }`)
	found == ["policy.hcl:1:38: warning: com.apple.secd opens the keychain"]
}

test_certificates if {
	found := cordonc.findings("dangerous-mach-service", `platform "darwin" { mach_services = ["com.apple.trustd.agent"] }`)
	found == []
}
