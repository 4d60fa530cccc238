package main

import (
	"net/http/httptest"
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
			server := httptest.NewServer(model)
			defer server.Close()
			p.env = append(p.env, "PATH="+bin+":"+os.Getenv("PATH"), agent.url+"="+server.URL)
			flags := "--use " + agent.name + " --use git --use secrets --rw ."

			withKey := p
			withKey.env = append([]string{agent.key + "=dummy-key"}, p.env...)
			withKey.converse("--backend bwrap "+flags, agent.start+" first-prompt; "+agent.logIn)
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
			p.in("other").refuses("--use "+agent.name+" --ro .", "ls "+state)
		})
	}
}
