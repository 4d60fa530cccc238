package cordonc.rules.multiplexer_socket_test

test_named if {
	found := cordonc.findings("multiplexer-socket", `sockets = [
		  "/tmp/tmux-1000/default",
		  "/run/user/1000/nvim.812.0",
		  "/run/user/1000/vscode-ipc-1.sock",
		]`)
	found == [
		`policy.hcl:2:5: warning: "/tmp/tmux-1000/default" takes commands for a program outside the sandbox`,
		`policy.hcl:3:5: warning: "/run/user/1000/nvim.812.0" takes commands for a program outside the sandbox`,
		`policy.hcl:4:5: warning: "/run/user/1000/vscode-ipc-1.sock" takes commands for a program outside the sandbox`,
	]
}

test_another if {
	found := cordonc.findings("multiplexer-socket", `sockets = ["/run/postgresql/.s.PGSQL.5432"]`)
	found == []
}

test_denied if {
	found := cordonc.findings("multiplexer-socket", `sockets = ["/tmp/tmux-1000/default"]
		deny = ["/tmp/tmux-1000/default"]`)
	found == []
}

test_supervisor if {
	found := cordonc.findings("multiplexer-socket", `sockets = ["/run/supervisor.sock"]`)
	found == [`policy.hcl:1:12: warning: "/run/supervisor.sock" takes commands for a program outside the sandbox`]
}
