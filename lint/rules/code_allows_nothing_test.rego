package cordonc.rules.code_allows_nothing_test

test_refused if {
	found := cordonc.findings("code-allows-nothing", `code "elixir" {
		  max_taint = "pure"
		  allow "File" {}
		}`)
	found == ["policy.hcl:3:11: warning: File stays refused: its taint is io, and max_taint is pure"]
}

test_ordinary if {
	found := cordonc.findings("code-allows-nothing", `code "elixir" {
		  max_taint = "io"
		  allow "File" {}
		}`)
	found == []
}
