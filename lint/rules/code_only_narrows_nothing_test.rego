package cordonc.rules.code_only_narrows_nothing_test

test_whole_module if {
	found := cordonc.findings("code-only-narrows-nothing", `code "elixir" {
		  sets = ["pure"]
		  allow "String" { only = ["reverse/1"] }
		}`)
	found == ["policy.hcl:3:30: note: naming String.reverse/1 changes nothing: the rest of String is allowed too"]
}

test_ordinary if {
	found := cordonc.findings("code-only-narrows-nothing", `code "elixir" {
		  allow "String" { only = ["reverse/1"] }
		}`)
	found == []
}
