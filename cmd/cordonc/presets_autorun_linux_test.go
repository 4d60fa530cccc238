package main

import "testing"

func TestAutorunPreset(t *testing.T) {
	eachProject(t, []string{"git"}, func(p project) {
		p.files(".envrc", "", "app/.vscode/tasks.json", "", "node_modules/shipped/.vscode/tasks.json", "")
		p.repository()
		create := func(file string) string { return "mkdir -p $(dirname " + file + "); echo >" + file }
		for _, backend := range []string{"bwrap", "landlock"} {
			flags := "--use autorun --use git --rw . --backend " + backend
			p.refuses(flags,
				"echo >>.envrc", "rm .envrc", "echo >>app/.vscode/tasks.json", create("new/deep/.mcp.json"), create(".claude/settings.local.json"),
				create(".github/workflows/ci.yml"), create("app/mise.local.toml"), create("made/settings.json")+"; mv made new/.claude",
				"mv node_modules/shipped shipped", "ln -s node_modules/shipped app/.claude")
			for _, file := range []string{"AGENTS.md", ".claude/plans/plan.md", ".github/CODEOWNERS", "app/template/.github/workflows/ci.yml"} {
				p.inside(flags, create(file))
			}
		}
		p.in("project/app").refuses("--use autorun --use git --rw ..", create("../.gitlab-ci.yml"))
		for _, preset := range []string{"autorun", "claude"} {
			flags := `--use git --rw . --var autorun_except=[".github/workflows","app/.vscode"] --use ` + preset
			p.inside(flags, create(".github/workflows/ci.yml")+"; "+create("app/.vscode/launch.json"))
			p.refuses(flags, create(".vscode/launch.json"))
		}
	})
}

func TestAutorunLetsNpmUnpackPackages(t *testing.T) {
	p := callersProject(t, "npm", "git")
	p.files("package.json", "{}", "../package/package.json", `{"name": "untidy", "version": "1.0.0"}`,
		"../package/.vscode/tasks.json", "{}", "../package/.claude/settings.local.json", "{}", "../package/.travis.yml", "")
	p.outside("tar -czf untidy.tgz -C .. package")
	p.repository()
	p.inside("--use autorun --use node --use git --rw .", `npm install --offline --no-audit ./untidy.tgz
		cat node_modules/untidy/.vscode/tasks.json node_modules/untidy/.claude/settings.local.json
		npm ci --offline --no-audit; rm -r node_modules`)
}
