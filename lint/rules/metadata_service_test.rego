package cordonc.rules.metadata_service_test

test_covered if {
	found := cordonc.findings("metadata-service", `allow_hosts = ["169.254.0.0/16"]`)
	found == [`policy.hcl:1:16: warning: "169.254.0.0/16" covers the metadata service at 169.254.169.254`]
}

test_another_port if {
	found := cordonc.findings("metadata-service", `allow_hosts = ["0.0.0.0/0:443"]`)
	found == []
}

test_denied if {
	found := cordonc.findings("metadata-service", `allow_hosts = ["0.0.0.0/0"]
		deny_hosts = ["169.254.0.0/16"]`)
	found == []
}
