package cordonc.rules.ask_allows_sensitive_test

test_credentials if {
	found := cordonc.findings("ask-allows-sensitive", `ask {
		  within = ["~"]
		  path {
		    match = "~/.ssh/.*"
		    read = "allow"
		  }
		}`)
	found == [`policy.hcl:4:15: warning: "~/.ssh/.*" lets the command read ~/.ssh without a question`]
}

test_written_startup_file if {
	found := cordonc.findings("ask-allows-sensitive", `ask {
		  within = ["~"]
		  path {
		    match = "~/.bashrc"
		    write = "allow"
		  }
		}`)
	found == [`policy.hcl:4:15: warning: "~/.bashrc" lets the command write ~/.bashrc without a question`]
}

test_read_startup_file if {
	found := cordonc.findings("ask-allows-sensitive", `ask {
		  within = ["~"]
		  path {
		    match = "~/.bashrc"
		    read = "allow"
		  }
		}`)
	found == []
}
