package cordonc.rules.code_system_taint_test

test_system if {
	found := cordonc.findings("code-system-taint", `code "elixir" {
		  allow "String" { only = ["to_atom/1"] }
		}`)
	found == ["policy.hcl:2:30: warning: String.to_atom/1 may lead a script around the allowlist"]
}

test_ordinary if {
	found := cordonc.findings("code-system-taint", `code "elixir" {
		  allow "String" {}
		}`)
	found == []
}
