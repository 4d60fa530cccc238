package cordonc.rules.writable_startup_file_test

test_writable if {
	found := cordonc.findings("writable-startup-file", `read_write = ["~/.bashrc"]`)
	found == [`policy.hcl:1:15: warning: write access to "~/.bashrc" includes start-up files: ~/.bashrc`]
}

test_read_only if {
	found := cordonc.findings("writable-startup-file", `read_only = ["~/.bashrc"]`)
	found == []
}

test_agents_editors_and_build_tools if {
	found := cordonc.findings("writable-startup-file", `read_write = [
		  "~/.claude",
		  "~/.cursor/mcp.json",
		  "~/.vscode",
		  "~/.emacs.d",
		  "~/.m2",
		  "~/.gradle/init.d",
		  "~/Library/Application Support/Code/User",
		]`)
	found == [
		`policy.hcl:2:5: warning: write access to "~/.claude" includes start-up files: ~/.claude`,
		`policy.hcl:3:5: warning: write access to "~/.cursor/mcp.json" includes start-up files: ~/.cursor`,
		`policy.hcl:4:5: warning: write access to "~/.vscode" includes start-up files: ~/.vscode`,
		`policy.hcl:5:5: warning: write access to "~/.emacs.d" includes start-up files: ~/.emacs.d`,
		`policy.hcl:6:5: warning: write access to "~/.m2" includes start-up files: ~/.m2`,
		`policy.hcl:7:5: warning: write access to "~/.gradle/init.d" includes start-up files: ~/.gradle`,
		`policy.hcl:8:5: warning: write access to "~/Library/Application Support/Code/User" includes start-up files: ~/Library/Application Support/Code`,
	]
}

test_caches if {
	found := cordonc.findings("writable-startup-file", `read_write = ["~/.cache/go-build", "~/.config/myapp"]`)
	found == []
}

test_an_agents_checkout if {
	found := cordonc.findings("writable-startup-file", `read_write = ["~/.codex/worktrees/1/app"]`)
	found == []
}

test_left_to_writable_home if {
	found := cordonc.findings("writable-startup-file", `read_write = ["~"]`)
	found == []
}
