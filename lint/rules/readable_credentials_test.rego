package cordonc.rules.readable_credentials_test

test_named if {
	found := cordonc.findings("readable-credentials", `read_only = ["~/.aws"]`)
	found == [`policy.hcl:1:14: warning: "~/.aws" exposes the credentials in ~/.aws`]
}

test_swept_in if {
	found := cordonc.findings("readable-credentials", {
		"policy.hcl": `read_only = ["~"]`,
		"~/.aws/credentials": "",
	})
	found == [`policy.hcl:1:14: warning: "~" exposes the credentials in ~/.aws, ~/.ssh`]
}

test_with_network if {
	found := cordonc.findings("readable-credentials", `read_only = ["~/.aws"]
		allow_network = true`)
	found == [`policy.hcl:1:14: error: "~/.aws" exposes the credentials in ~/.aws, and the network is open`]
}

test_swept_in_with_hosts if {
	found := cordonc.findings("readable-credentials", {
		"policy.hcl": `read_only = ["~"]
		allow_hosts = ["example.org"]`,
		"~/.aws/credentials": "",
	})
	found == [`policy.hcl:1:14: error: "~" exposes the credentials in ~/.aws, ~/.ssh, and example.org can be reached`]
}

test_named_with_hosts if {
	found := cordonc.findings("readable-credentials", `read_only = ["~/.npmrc"]
		allow_hosts = ["example.org"]`)
	found == [`policy.hcl:1:14: warning: "~/.npmrc" exposes the credentials in ~/.npmrc, and example.org can be reached`]
}

test_absent_with_network if {
	found := cordonc.findings("readable-credentials", `read_only = ["~"]
		allow_network = true`)
	found == [`policy.hcl:1:14: warning: "~" exposes the credentials in ~/.ssh, and the network is open`]
}

test_tools if {
	found := cordonc.findings("readable-credentials", `read_only = [
		  "~/.claude",
		  "~/.codex",
		  "~/.m2",
		  "~/.gradle",
		  "~/.config",
		  "~/Library/Application Support/Google",
		]`)
	found == [
		`policy.hcl:2:5: warning: "~/.claude" exposes the credentials in ~/.claude/.credentials.json`,
		`policy.hcl:3:5: warning: "~/.codex" exposes the credentials in ~/.codex/auth.json`,
		`policy.hcl:4:5: warning: "~/.m2" exposes the credentials in ~/.m2/settings-security.xml, ~/.m2/settings.xml`,
		`policy.hcl:5:5: warning: "~/.gradle" exposes the credentials in ~/.gradle/gradle.properties`,
		`policy.hcl:6:5: warning: "~/.config" exposes the credentials in ~/.config/chromium, ~/.config/gcloud, ~/.config/gh/hosts.yml, ~/.config/google-chrome`,
		`policy.hcl:7:5: warning: "~/Library/Application Support/Google" exposes the credentials in ~/Library/Application Support/Google/Chrome`,
	]
}

test_system if {
	found := cordonc.findings("readable-credentials", `read_only = [
		  "/etc",
		  "/var/run/secrets/kubernetes.io",
		  "/run/secrets/db",
		]`)
	found == [
		`policy.hcl:2:5: warning: "/etc" exposes the credentials in /etc/shadow, /etc/ssl/private`,
		`policy.hcl:3:5: warning: "/var/run/secrets/kubernetes.io" exposes the credentials in /run/secrets`,
		`policy.hcl:4:5: warning: "/run/secrets/db" exposes the credentials in /run/secrets`,
	]
}

test_only_the_best_known_are_errors if {
	found := cordonc.findings("readable-credentials", {
		"policy.hcl": `read_only = ["~/.m2", "/etc", "/run/secrets"]
		allow_network = true`,
		"~/.m2/settings.xml": "",
		"/etc/shadow": "",
	})
	found == [
		`policy.hcl:1:14: warning: "~/.m2" exposes the credentials in ~/.m2/settings-security.xml, ~/.m2/settings.xml, and the network is open`,
		`policy.hcl:1:23: warning: "/etc" exposes the credentials in /etc/shadow, /etc/ssl/private, and the network is open`,
		`policy.hcl:1:31: warning: "/run/secrets" exposes the credentials in /run/secrets, and the network is open`,
	]
}

test_absent if {
	found := cordonc.findings("readable-credentials", `read_only = ["~"]
		deny = ["~/.ssh"]`)
	found == []
}

test_denied_by_the_preset if {
	found := cordonc.findings("readable-credentials", `use "secrets" {}
		read_only = ["~/.config", "~/.m2"]`)
	found == []
}

test_beside_the_secrets if {
	found := cordonc.findings("readable-credentials", `read_only = ["~/.ssh/known_hosts", "~/.m2/repository", "~/.cache", "/etc/ssl/certs", "/etc/app"]`)
	found == []
}
