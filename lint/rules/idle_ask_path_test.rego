package cordonc.rules.idle_ask_path_test

test_deny_in_a_grant if {
	found := cordonc.findings("idle-ask-path", `read_only = ["~/src"]
		ask {
		  within = ["~"]
		  path {
		    match = "~/src/.*"
		    read = "deny"
		  }
		}`)
	found == [`policy.hcl:5:15: warning: "~/src/.*" restricts nothing, because /home/user/src is granted`]
}

test_allow_in_a_grant if {
	found := cordonc.findings("idle-ask-path", `read_only = ["~/src"]
		ask {
		  within = ["~"]
		  path {
		    match = "~/src/.*"
		    read = "allow"
		  }
		}`)
	found == []
}

test_outside if {
	found := cordonc.findings("idle-ask-path", `ask {
		  within = ["~"]
		  path {
		    match = "/srv/.*"
		    read = "allow"
		  }
		}`)
	found == [`policy.hcl:4:15: warning: "/srv/.*" matches nothing that within covers`]
}
