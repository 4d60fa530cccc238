package cordonc.rules.broad_host_test

test_public_suffixes if {
	found := cordonc.findings("broad-host", `allow_hosts = [
		  "*.org",
		  "*.github.io",
		  "*.workers.dev",
		]`)
	found == [
		`policy.hcl:2:5: warning: anyone can get a name that "*.org" matches`,
		`policy.hcl:3:5: warning: anyone can get a name that "*.github.io" matches`,
		`policy.hcl:4:5: warning: anyone can get a name that "*.workers.dev" matches`,
	]
}

test_shared_hosting_and_tunnels if {
	found := cordonc.findings("broad-host", `allow_hosts = [
		  "*.amazonaws.com",
		  "*.us-east-1.amazonaws.com:443",
		  "*.blob.core.windows.net",
		  "*.googleapis.com",
		  "*.ngrok-free.app",
		  "*.loca.lt",
		]`)
	found == [
		`policy.hcl:2:5: warning: anyone can get a name that "*.amazonaws.com" matches`,
		`policy.hcl:3:5: warning: anyone can get a name that "*.us-east-1.amazonaws.com:443" matches`,
		`policy.hcl:4:5: warning: anyone can get a name that "*.blob.core.windows.net" matches`,
		`policy.hcl:5:5: warning: anyone can get a name that "*.googleapis.com" matches`,
		`policy.hcl:6:5: warning: anyone can get a name that "*.ngrok-free.app" matches`,
		`policy.hcl:7:5: warning: anyone can get a name that "*.loca.lt" matches`,
	]
}

test_collector if {
	found := cordonc.findings("broad-host", `allow_hosts = ["webhook.site"]`)
	found == [`policy.hcl:1:16: warning: anyone can collect what is sent to "webhook.site"`]
}

test_wide_ranges if {
	found := cordonc.findings("broad-host", `allow_hosts = [
		  "::/0",
		  "10.0.0.0/8",
		  "192.168.0.0/16:443",
		  "fc00::/7",
		]`)
	found == [
		`policy.hcl:2:5: warning: "::/0" is much of the internet`,
		`policy.hcl:3:5: warning: "10.0.0.0/8" is a whole network, with every server that anyone runs in it`,
		`policy.hcl:4:5: warning: "192.168.0.0/16:443" is a whole network, with every server that anyone runs in it`,
		`policy.hcl:5:5: warning: "fc00::/7" is a whole network, with every server that anyone runs in it`,
	]
}

test_endpoint if {
	found := cordonc.findings("broad-host", `endpoint "*.amazonaws.com:443" {
		  allow = ["GET /**"]
		}`)
	found == [`policy.hcl:1:10: warning: anyone can get a name that "*.amazonaws.com:443" matches`]
}

test_own_hosts if {
	found := cordonc.findings("broad-host", `allow_hosts = ["*.example.org", "sts.amazonaws.com", "*.notamazonaws.com", "10.1.2.0/24", "127.0.0.0/8:80"]`)
	found == []
}

test_other_names_of_a_collector if {
	every host in ["s3.eu-west-1.amazonaws.com", "s3-eu-west-1.amazonaws.com", "www.pastebin.com", "*.pastebin.com"] {
		found := cordonc.findings("broad-host", sprintf("allow_hosts = [%q]", [host]))
		found == [sprintf("policy.hcl:1:16: warning: anyone can collect what is sent to %q", [host])]
	}
}

test_one_bucket if cordonc.findings("broad-host", `allow_hosts = ["s3-logs.s3.amazonaws.com", "myfile.io"]`) == []
