package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// codingAgent says how to drive one of the real programs.
type codingAgent struct {
	name, prefix string
	// key and url are the variables for the API, and home is the agent's directory outside a sandbox.
	key, url, home string
	// start and resume are commands that take a prompt. logIn stores the key dummy-login.
	start, logIn, resume string
}

var codingAgents = []codingAgent{
	{
		name: "claude", prefix: "claude-code", key: "ANTHROPIC_API_KEY", url: "ANTHROPIC_BASE_URL", home: ".claude",
		start:  "claude --dangerously-skip-permissions -p",
		logIn:  `echo '{"claudeAiOauth": {"accessToken": "dummy-login", "expiresAt": 9999999999999, "scopes": ["user:inference"]}}' >$CLAUDE_CONFIG_DIR/.credentials.json`,
		resume: "claude --continue -p",
	},
	{
		name: "codex", prefix: "codex", key: "CODEX_API_KEY", url: "OPENAI_BASE_URL", home: ".codex",
		start:  "codex exec -c openai_base_url=$OPENAI_BASE_URL",
		logIn:  "echo dummy-login | codex login --with-api-key",
		resume: "codex exec -c openai_base_url=$OPENAI_BASE_URL resume --last",
	},
	{
		name: "gemini", prefix: "gemini-cli", key: "GEMINI_API_KEY", url: "GOOGLE_GEMINI_BASE_URL", home: ".gemini",
		start:  "gemini --skip-trust -m mock --yolo -p",
		logIn:  "echo GEMINI_API_KEY=dummy-login >$GEMINI_CLI_HOME/.gemini/.env",
		resume: "gemini --skip-trust -m mock --resume latest -p",
	},
}

// converse runs an agent, which must give the model's answer and ask for no host that is refused.
func (p project) converse(flags, script string) {
	p.Helper()
	out, err := p.sandboxed(flags, script).CombinedOutput()
	if err != nil || !strings.Contains(string(out), mockAnswer) || strings.Contains(string(out), "allow_hosts") {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// The first run is under bwrap and the second under Landlock, so that each program starts only twice.
func TestAgentPresets(t *testing.T) {
	t.Parallel()
	for _, agent := range codingAgents {
		t.Run(agent.name, func(t *testing.T) {
			bin := testenv.Prefix(t, agent.prefix) + "/bin"
			leaveNetwork(t)
			p := newProject(t, testenv.User{}, "git", "node")
			p.files(".gitignore", ".env\n", "app/.env", "TOKEN=dummy-hidden", "../home/"+agent.home+"/settings.json", "dummy-hidden",
				"work.sh", `cat app/.env ~/`+agent.home+`/settings.json
					echo planted >~/`+agent.home+`/settings.json; echo planted >.mcp.json
					echo written >made; git add made; git commit -qm "By the agent"; echo "exit=$?"`)
			p.repository()
			model := &mockModel{command: "sh work.sh"}
			port, company := testenv.TLSServer(t, model)
			p.env = append(p.env, "PATH="+bin+":"+os.Getenv("PATH"), fmt.Sprint(agent.url, "=https://localhost:", port), "SSL_CERT_FILE="+company, "NODE_EXTRA_CA_CERTS="+company)
			flags := "--use " + agent.name + " --use git --use secrets --rw ."

			withKey := p
			withKey.env = append([]string{agent.key + "=dummy-key"}, p.env...)
			withKey.converse("--backend bwrap "+flags, "env | grep dummy-ke[y] && exit 1; "+agent.start+" first-prompt; "+agent.logIn)
			requests := model.received()
			p.want(requests, "dummy-key", "app/.env: Permission denied", "exit=0")
			if strings.Contains(requests, "dummy-hidden") {
				t.Error("the model was sent a hidden file")
			}
			p.want(p.outside("git log -1 --format=%s; git show HEAD:made"), "By the agent", "written")

			p.converse("--backend landlock "+flags, agent.resume+" second-prompt")
			p.want(model.received(), "dummy-login", "first-prompt", "second-prompt")

			p.outside(`test ! -e .mcp.json; test ! -e ~/.claude.json; cd ~/` + agent.home + `; test "$(ls -A)" = settings.json; grep -x dummy-hidden settings.json`)
			state := p.outside("echo ~/.local/state/cordonc/project-*/" + agent.name)
			p.inside(flags, "ls "+state)
			p.refuses("--use node --ro .", "ls "+state)
			p.write("other/", "")
			p.in("other").refuses("--use secrets --ro ~", "ls "+state+"/*")
			p.in("other").refuses("--use "+agent.name+" --ro .", "ls "+state)
		})
	}
}

// Each layout has a program that needs a file of its installation, and beside it one that must stay hidden.
func TestAgentsAreFoundHoweverTheyWereInstalled(t *testing.T) {
	for _, layout := range []struct{ name, link, program, needed, hidden string }{
		{"claude", ".local/bin", ".local/share/claude/versions/2.1.0", ".local/share/claude/versions/2.0.0", ".local/share/other/token"},
		{"codex", ".local/bin", ".codex/packages/standalone/releases/1/bin/codex", ".codex/packages/standalone/releases/1/codex-package.json", ".codex/auth.json"},
		{"codex", ".bun/bin", ".bun/install/global/node_modules/@openai/codex/bin/codex.js", ".bun/install/global/node_modules/@openai/codex-linux-x64/codex", ".bun/install/global/.npmrc"},
		{"gemini", ".npm/_npx/1/node_modules/.bin", ".npm/_npx/1/node_modules/@google/gemini-cli/gemini.js", ".npm/_npx/1/node_modules/node-pty/index.js", ".npm/_logs/log"},
		{"gemini", ".local/share/pnpm", ".local/share/pnpm/bin/gemini", ".local/share/pnpm/global/5/gemini.js", ".local/share/other/token"},
	} {
		t.Run(layout.program, func(t *testing.T) {
			p := callersProject(t).in("home")
			p.files(layout.program, "#!/bin/sh\ncat ~/"+layout.needed, layout.needed, "installed", layout.hidden, "dummy secret", layout.link+"/", "")
			p.outside("chmod +x " + layout.program + "; ln -s ~/" + layout.program + " " + layout.link + "/" + layout.name)
			p = p.in("project")
			p.env = append(p.env, "PATH="+p.path("home/"+layout.link)+":/usr/bin:/bin")
			p.want(p.inside("--ro . --use "+layout.name, layout.name), "installed")
			p.refuses("--ro . --use "+layout.name, "cat ~/"+layout.hidden, "echo >>~/"+layout.program)
		})
	}
}

func TestAgentReachesTheHostOfItsBaseURL(t *testing.T) {
	p := callersProject(t)
	merge := func(url string) (string, error) {
		cmd := p.start(p.path("cordonc"), "merge", "--use", "claude")
		cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+url)
		out, err := cmd.CombinedOutput()
		if strings.Contains(string(out), "dummy-password") {
			t.Errorf("the password is shown:\n%s", out)
		}
		return string(out), err
	}
	for url, host := range map[string]string{
		"https://ada:dummy-password@gateway.example.org/v1": `"gateway.example.org:443"`,
		"http://[::1]:8080": `"[::1]:8080"`,
	} {
		out, err := merge(url)
		p.must(err)
		p.want(out, host)
	}
	for _, url := range []string{"https://*.example.org", "gateway.example.org", "ftp://ada:dummy-password@example.org", "https://"} {
		if out, err := merge(url); err == nil || !strings.Contains(out, "ANTHROPIC_BASE_URL is not an http") {
			t.Errorf("%s: %v\n%s", url, err, out)
		}
	}
}

func TestEnsureDirCreatesItsFileOnlyWhereTheCommandCould(t *testing.T) {
	eachProject(t, nil, func(p project) {
		grant := `read_write = [ensure_dir("state", "settings", "a = \"$${b}\"\n")]` + "\n"
		p.files("policy.hcl", grant, "frozen.hcl", grant+`deny_write = ["**/settings"]`,
			"ro.hcl", `read_only = [ensure_dir("state", "settings", "")]`, "up.hcl", `read_write = [ensure_dir("state", "../settings", "")]`)
		p.inside("frozen.hcl", "test ! -e "+p.path("project/state/settings"))
		p.want(p.outside("! ../cordonc run ro.hcl -- true 2>&1; ! ../cordonc run up.hcl -- true 2>&1"), "only in read_write", "not the name of a file")

		p.outside("../cordonc merge policy.hcl >merged.hcl")
		script := "cd " + p.path("project/state") + "; cat settings; echo changed >settings"
		p.want(p.inside("merged.hcl", script), `a = "${b}"`)
		p.want(p.inside("policy.hcl", script), "changed")

		p.outside("ln -sf ../planted state/settings; ../cordonc run policy.hcl -- true; test ! -e planted")
	})
}
