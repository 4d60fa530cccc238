package cordonc.rules.agent_socket_test

test_named if {
	found := cordonc.findings("agent-socket", `sockets = [
		  "/run/user/1000/keyring/ssh",
		  "/run/user/1000/gnupg",
		  "~/.bitwarden-ssh-agent.sock",
		  "~/.cache/git/credential/socket",
		]`)
	found == [
		`policy.hcl:2:5: warning: "/run/user/1000/keyring/ssh" is a key agent`,
		`policy.hcl:3:5: warning: "/run/user/1000/gnupg" is a key agent`,
		`policy.hcl:4:5: warning: "~/.bitwarden-ssh-agent.sock" is a key agent`,
		`policy.hcl:5:5: warning: "~/.cache/git/credential/socket" is a key agent`,
	]
}

test_another if {
	found := cordonc.findings("agent-socket", `sockets = ["/run/user/1000/deploy-key.sock"]`)
	found == []
}

test_denied if {
	found := cordonc.findings("agent-socket", `sockets = ["/run/user/1000/keyring/ssh"]
		deny = ["/run/user/1000/keyring/ssh"]`)
	found == []
}
