package sensitive

import "slices"

// tool has the files from which a program takes code or commands unasked: in a project, and in the home directory.
type tool struct{ project, home []string }

// appSupport is where programs on macOS keep their settings.
const appSupport = "Library/Application Support/"

var editors = []tool{
	{project: []string{".devcontainer", ".devcontainer.json"}},                                                                          // Dev Containers
	{project: []string{".dir-locals.el", ".dir-locals-2.el"}, home: []string{".emacs", ".emacs.d/", ".config/emacs/", ".config/doom/"}}, // Emacs
	{home: []string{".eclipse/", ".p2/"}},                                                                                               // Eclipse
	{home: []string{".config/kak/"}},                                                                                                    // Kakoune
	{project: []string{".helix"}, home: []string{".config/helix/"}},                                                                     // Helix
	{project: []string{".idea", ".run"}, home: []string{".ideavimrc", ".config/JetBrains/", ".local/share/JetBrains/", appSupport + "JetBrains/"}}, // JetBrains
	{project: []string{".nvim.lua", ".nvimrc", ".lazy.lua"}, home: []string{".config/nvim/", ".local/share/nvim/"}},                                // Neovim
	{project: []string{"*.sublime-project"}, home: []string{".config/sublime-text/", appSupport + "Sublime Text/"}},                                // Sublime Text
	{ // VS Code
		project: []string{".vscode", "*.code-workspace"},
		home:    []string{".vscode/", ".vscode-server/", ".vscode-insiders/", ".vscode-oss/", ".config/Code/", ".config/VSCodium/", appSupport + "Code/"},
	},
	{project: []string{".exrc", ".vimrc", ".gvimrc", ".lvimrc"}, home: []string{".vimrc", ".vim/"}},       // Vim
	{home: []string{"Library/Developer/Xcode/UserData/"}},                                                 // Xcode
	{project: []string{".zed"}, home: []string{".config/zed/", ".local/share/zed/", appSupport + "Zed/"}}, // Zed
}

var shells = []tool{
	{project: []string{".rvmrc"}, home: []string{".rvm/"}},                                                                       // RVM
	{project: []string{".tool-versions"}, home: []string{".asdf/"}},                                                              // asdf
	{project: []string{".autoenv.zsh", ".autoenv_leave.zsh"}},                                                                    // autoenv
	{project: []string{".envrc", ".envrc.*", ".direnv"}, home: []string{".config/direnv/", ".direnvrc", ".local/share/direnv/"}}, // direnv
	{ // mise
		project: []string{"mise.toml", "mise.*.toml", ".mise.toml", ".mise.*.toml", ".miserc.toml", ".rtx.toml", ".rtx.*.toml", "mise/config*.toml", "mise/conf.d", ".mise", ".config/mise*"},
		home:    []string{".config/mise/", ".local/share/mise/"},
	},
	{project: []string{".shadowenv.d"}}, // shadowenv
}

// agents have settings, hooks, MCP servers and plugins. AGENTS.md and its kind are only text for a model.
var agents = []tool{
	{project: []string{".aider.conf.yml"}, home: []string{".aider.conf.yml"}}, // Aider
	{project: []string{".amazonq"}, home: []string{".aws/amazonq/"}},          // Amazon Q
	{home: []string{".config/amp/"}},                                          // Amp
	{project: []string{".agents/hooks.json"}, home: []string{".agents/"}},     // Antigravity
	{home: []string{".augment/"}},                                             // Augment
	{ // Claude Code
		project: []string{".mcp.json", ".claude/settings*.json", ".claude/launch.json", ".claude/scheduled_tasks.json", ".claude/agents", ".claude/commands", ".claude/hooks", ".claude/skills", ".claude/workflows"},
		home:    []string{".claude/", ".claude.json", ".local/share/claude/", ".config/Claude/", appSupport + "Claude/"},
	},
	{project: []string{".cline/hooks", ".clinerules/hooks"}, home: []string{".cline/", "Documents/Cline/"}}, // Cline
	{project: []string{".codex", ".agents/plugins"}, home: []string{".codex/"}},                             // Codex
	{project: []string{".continue", ".continuerc.json"}, home: []string{".continue/"}},                      // Continue
	{ // Copilot
		project: []string{".github/agents", ".github/copilot", ".github/extensions", ".github/hooks", ".github/lsp.json", ".github/mcp.json"},
		home:    []string{".copilot/"},
	},
	{project: []string{".crush.json", "crush.json"}, home: []string{".config/crush/"}},                                       // Crush
	{project: []string{".cursor"}, home: []string{".cursor/", ".cursor-server/", ".config/Cursor/", appSupport + "Cursor/"}}, // Cursor
	{project: []string{".devin/hooks*", ".devin/config*.json"}},                                                              // Devin
	{home: []string{".factory/"}},                                                                  // Factory
	{project: []string{".gemini"}, home: []string{".gemini/"}},                                     // Gemini
	{project: []string{".junie/mcp"}, home: []string{".junie/"}},                                   // Junie
	{home: []string{".kilocode/", ".config/kilo/"}},                                                // Kilo Code
	{project: []string{".kiro/agents", ".kiro/hooks", ".kiro/settings"}, home: []string{".kiro/"}}, // Kiro
	{home: []string{".vibe/"}},                                                                     // Mistral Vibe
	{home: []string{".openclaw/"}},                                                                 // OpenClaw
	{home: []string{".pi/"}},                                                                       // Pi
	{project: []string{".qwen"}, home: []string{".qwen/"}},                                         // Qwen Code
	{project: []string{".roo/mcp.json"}, home: []string{".roo/"}},                                  // Roo Code
	{home: []string{".trae/"}},                                                                     // Trae
	{project: []string{".windsurf/hooks.json"}, home: []string{".config/Windsurf/", ".codeium/", ".windsurf/"}}, // Windsurf
	{home: []string{".config/goose/"}}, // goose
	{project: []string{".opencode", "opencode.json", "opencode.jsonc"}, home: []string{".config/opencode/", ".opencode/"}}, // opencode
}

// buildTools have settings, plugins, and installed code that they do not check again. To build a project is to run it, so none of its files is here.
var buildTools = []tool{
	{home: []string{".dotnet/", ".nuget/"}},                                                                            // .NET
	{home: []string{".aws/config", ".aws/cli/alias"}},                                                                  // AWS
	{home: []string{".ansible.cfg", ".ansible/collections/", ".ansible/plugins/", ".ansible/roles/"}},                  // Ansible
	{home: []string{".bazelrc", ".cache/bazel/", ".cache/bazelisk/"}},                                                  // Bazel
	{home: []string{".cargo/config.toml", ".cargo/config", ".cargo/registry/src", ".cargo/git/checkouts", ".rustup/"}}, // Cargo
	{home: []string{".config/composer/", ".composer/"}},                                                                // Composer
	{home: []string{".conan2/"}},                                                                                       // Conan
	{home: []string{".pub-cache/"}},                                                                                    // Dart
	{home: []string{".docker/config.json", ".docker/cli-plugins/", ".config/containers/"}},                             // Docker
	{home: []string{".config/go/", "go/pkg/mod", appSupport + "go/"}},                                                  // Go
	{home: []string{".gradle/"}},                                                                                       // Gradle
	{home: []string{".ghcup/", ".cabal/", ".stack/"}},                                                                  // Haskell
	{home: []string{".sdkman/", ".jdks/"}},                                                                             // Java
	{home: []string{".julia/"}},                                                                                        // Julia
	{home: []string{".jupyter/", ".ipython/", ".local/share/jupyter/"}},                                                // Jupyter
	{home: []string{".kube/config", ".krew/"}},                                                                         // Kubernetes
	{home: []string{".luarocks/"}},                                                                                     // Lua
	{home: []string{".m2/", ".mavenrc"}},                                                                               // Maven
	{home: []string{".hgrc", ".config/hg/", ".config/jj/", ".config/lazygit/"}},                                        // Mercurial, Jujutsu and lazygit
	{home: []string{".mix/", ".iex.exs"}},                                                                              // Mix
	{home: []string{".config/nix/", ".config/home-manager/"}},                                                          // Nix
	{ // Node.js
		home: []string{
			".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".nvm/", ".volta/", ".bun/", ".deno/", ".npm-global/", ".npm/_npx/", ".local/share/pnpm",
			".config/yarn/", ".cache/node/corepack/", ".cache/ms-playwright/",
		},
	},
	{home: []string{".opam/"}},               // OCaml
	{home: []string{".cpan/", "perl5/"}},     // Perl
	{home: []string{".psqlrc", ".sqliterc"}}, // PostgreSQL and SQLite
	{ // Python
		home: []string{".config/pip/", ".pip/", ".config/uv/", ".local/lib/", ".pyenv/", ".poetry/", ".local/share/uv/", ".local/pipx/", ".local/share/pipx/", "Library/Python/"},
	},
	{home: []string{".Rprofile"}}, // R
	{home: []string{".gemrc", ".gem/", ".bundle/config", ".rbenv/", ".irbrc"}}, // Ruby
	{home: []string{".swiftpm/"}},                                                      // Swift
	{home: []string{".terraformrc", ".terraform.d/"}},                                  // Terraform
	{home: []string{".condarc", "miniconda3/", "anaconda3/", "miniforge3/", ".pixi/"}}, // conda
	{home: []string{".gdbinit", ".lldbinit"}},                                          // gdb
	{home: []string{".cache/pre-commit/"}},                                             // pre-commit
	{home: []string{".sbt/", ".ivy2/"}},                                                // sbt
}

// ci is read only at the top of a repository.
var ci = []tool{
	{project: []string{"appveyor.yml", ".appveyor.yml"}},          // AppVeyor
	{project: []string{"azure-pipelines.yml"}},                    // Azure
	{project: []string{"bitbucket-pipelines.yml"}},                // Bitbucket
	{project: []string{".buildkite"}},                             // Buildkite
	{project: []string{".circleci"}},                              // CircleCI
	{project: []string{".cirrus.yml", ".cirrus.star"}},            // Cirrus
	{project: []string{".drone.yml"}},                             // Drone
	{project: []string{".forgejo/workflows", ".gitea/workflows"}}, // Forgejo
	{project: []string{".github/workflows", ".github/actions"}},   // GitHub
	{project: []string{".gitlab-ci.yml", ".gitlab/ci"}},           // GitLab
	{project: []string{"Jenkinsfile"}},                            // Jenkins
	{project: []string{".travis.yml"}},                            // Travis
	{project: []string{".woodpecker", ".woodpecker.y*ml"}},        // Woodpecker
	{project: []string{".build.yml", ".builds"}},                  // sourcehut
}

func inProject(tools []tool) (paths []string) {
	for _, t := range tools {
		paths = append(paths, t.project...)
	}
	return paths
}

func projectConfig() []string { return inProject(slices.Concat(editors, shells, agents)) }

func ciConfig() []string { return inProject(ci) }

func userConfig() (paths []string) {
	for _, t := range slices.Concat(editors, shells, agents, buildTools) {
		for _, name := range t.home {
			paths = append(paths, "~/"+name)
		}
	}
	return paths
}
