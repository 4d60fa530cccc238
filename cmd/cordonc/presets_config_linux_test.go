package main

import (
	"slices"
	"strings"
	"testing"
)

// with returns the project with more variables.
func (p project) with(env ...string) project {
	p.env = slices.Concat(p.env, env)
	return p
}

// agrees checks that a script prints the same in a sandbox as outside, where it prints the parts, and that no variable has a dummy token.
func (p project) agrees(flags, script string, parts ...string) {
	p.Helper()
	want := p.outside(script)
	p.want(want, parts...)
	if got := p.inside(flags, script+"\nenv | grep dummy-token || true"); got != want {
		p.Errorf("%s:\ninside:  %s\noutside: %s", script, got, want)
	}
}

// warned runs a script that must succeed, and returns all that was printed.
func (p project) warned(flags, script string) string {
	p.Helper()
	out, err := p.sandboxed(flags, script).CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestGitLFSStoresAPointer(t *testing.T) {
	eachProject(t, []string{"git", "git-lfs"}, func(p project) {
		p.repository()
		p.files(".gitattributes", "*.bin filter=lfs -text\n")
		const add, pointer = "echo $$ $(date +%N) >a.bin; git add -A; git commit -qm bin; git show HEAD:a.bin", "oid sha256:"
		// Debian's package sets it up in /etc/gitconfig.
		if p.outside("git config --system filter.lfs.clean || true") != "" {
			p.want(p.inside(withGit, add), pointer)
		}

		system := p.path("etc/gitconfig")
		p.files("../etc/gitconfig", "[include]\npath = lfs\n", "../etc/lfs", "")
		p = p.with("GIT_CONFIG_SYSTEM=" + system)
		if raw := p.inside(withGit, add); strings.Contains(raw, pointer) {
			p.Errorf("the control has a filter: %s", raw)
		}
		p.outside("git lfs install --skip-repo; git config --global -l | grep ^filter | while IFS== read -r k v; do git config -f ../etc/lfs $k \"$v\"; done; git config --global --remove-section filter.lfs")
		p.want(p.inside(withGit, add), pointer)

		p.outside("git config --system http.extraHeader 'Authorization: Bearer dummy-token'")
		flags := withGit + " --ro " + p.path("etc")
		p.want(p.inside(flags, add), pointer)
		p.refuses(flags, "cat "+system, "git config -l | grep dummy-token", "env | grep dummy-token")
		p.with("GIT_CONFIG_NOSYSTEM=1").agrees(withGit, "git config filter.lfs.clean || echo none", "none")
	})
}

func TestGitFilterThatCannotRunFails(t *testing.T) {
	eachRepository(t, func(p project) {
		p.files(".gitattributes", "*.up filter=upper\n*.secret filter=crypt\n", "../home/crypt", "tr a-z b-za\n", "a.up", "a", "a.secret", "a")
		p.outside("git config filter.upper.clean 'tr a-z A-Z'; git config filter.crypt.clean 'sh ~/crypt'")
		p.want(p.inside(withGit, "git add a.up; rm a.up; git checkout -q a.up; cat a.up"), "A")
		p.refuses(withGit, "git add a.secret")
		p.want(p.outside("git add a.secret; git show :a.secret"), "b")
	})
}

func TestGitSettingsOutliveTheFileThatHoldsThem(t *testing.T) {
	eachRepository(t, func(p project) {
		p.files("../home/.gitconfig", `[user]
			name = Ada
			email = home@example.org
			[github]
			token = dummy-token
			[alias]
			x = !curl https://ada:dummy-token@example.org
			[core]
			autocrlf
			abbrev = 9
			hooksPath = ~/hooks
			[url "https://example.org/"]
			insteadOf = a:
			insteadOf = b:
			[includeIf "gitdir:project/"]
			path = work
			[includeIf "gitdir:other/"]
			path = other
			`, "../home/work", "[user]\nemail = work@example.org\n", "../home/other", "[user]\nname = Other\n",
			"../home/hooks/commit-msg", "#!/bin/sh\necho hooked >$1\n", "../xdg/git/attributes", "b marked\n")
		p.outside("chmod +x ~/hooks/*; git config core.abbrev 12")
		p.with("XDG_CONFIG_HOME="+p.path("xdg")).agrees(withGit,
			`git commit -q --allow-empty -m x; git log -1 --format='%an %ae %s'; git config --bool core.autocrlf; git config core.abbrev
			git ls-remote --get-url a:r; git ls-remote --get-url b:s; git check-attr marked b`,
			"Ada work@example.org hooked\ntrue\n12\nhttps://example.org/r\nhttps://example.org/s\nb: marked: set")
	})
}

func TestHooksThatGitWouldMissAreReported(t *testing.T) {
	eachRepository(t, func(p project) {
		p.files("../shared/commit-msg", "#!/bin/sh\necho hooked >$1\n", "../shared/settings", "")
		p.outside("chmod +x ../shared/*; ln -s ../../../shared/commit-msg .git/hooks/; git config include.path ../../shared/settings")
		p.want(p.warned(withGit, "true"), "will run without "+p.path("shared/commit-msg")+", "+p.path("shared/settings"))
		p.agrees(withGit+" --ro ../shared", "git commit -q --allow-empty -m x; git log -1 --format=%s", "hooked")
	})
}

func TestHookManagersCannotBeConfigured(t *testing.T) {
	eachRepository(t, func(p project) {
		p.outside(`git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library module; git worktree add -q trees/a
			touch .git/modules/module/hooks/pre-commit; git config core.hooksPath ':(optional).githooks'; git config include.path ':(optional)../more'`)
		names := strings.Fields(`.githooks/pre-commit :(optional).githooks/pre-commit more .git/.githooks/update trees/a/.githooks/pre-commit
			.pre-commit-config.yml prek.toml .lefthook/pre-commit/a .lefthook-local/pre-commit/a .git/info/lefthook-remotes/a/lefthook.yml
			.husky/pre-commit .huskyrc.js .simple-git-hooks.cjs .lintstagedrc hk.pkl hk.local.pkl .config/hk.pkl .overcommit.yml
			module/lefthook.yml trees/a/lefthook.yml`)
		for _, base := range strings.Fields("lefthook .lefthook .config/lefthook lefthook-local .lefthook-local .config/lefthook-local") {
			for _, extension := range strings.Fields("yml yaml json jsonc toml") {
				names = append(names, base+"."+extension)
			}
		}
		var plants []string
		for _, name := range names {
			plants = append(plants, "f='"+name+"'; mkdir -p $(dirname $f); echo >>$f")
		}
		p.refuses(withGit, "mkdir staged; touch staged/lefthook.yml; mv staged .config", "ln -s sub .config")
		p.refuses(withGit, plants...)
		p.inside(withGit, "mkdir -p .config; touch .config/other.toml sub/lefthook.go")
		p.output(p.sandboxed("--rw .", strings.Join(plants, "\n")))
	})
}

func TestWhatASandboxLeavesOfGitRevealsNothing(t *testing.T) {
	eachRepository(t, func(p project) {
		p.files("../hidden", "[dummy-token]\npassword = x\n")
		hidden := p.path("hidden")
		for i, plant := range []string{
			"ln -s " + hidden + " .git/commondir", "ln -sf " + hidden + " .git/config", "ln -sf " + hidden + " .git/index", "ln -sf " + hidden + " .git/HEAD",
			"git config include.path " + hidden, "git config core.attributesFile " + hidden, "rm -r .git; ln -s " + hidden + " .git",
			"mkdir -p .git/worktrees/a; ln -s " + hidden + " .git/worktrees/a/gitdir",
			"rm -r .git; mkfifo .git", "mkfifo .git/commondir", "rm .git/config; mkfifo .git/config", "mkfifo .git/index", "truncate -s 1G .git/config",
			"rm -r .git; ln -s .git .git", "mkfifo .npmrc .nvmrc .tool-versions .python-version; mkdir .venv; mkfifo .venv/pyvenv.cfg",
		} {
			dir := p.in("planted-" + string(rune('a'+i)))
			dir.files("/", "")
			dir.outside("git init -q; " + plant)
			// It may refuse to start, but not for a crash.
			out, _ := dir.sandboxed(withGit+" --use secrets --use node --use python", "env; cat "+hidden+" || echo ran").CombinedOutput()
			if text := string(out); strings.Contains(text, "dummy-token") || !strings.HasSuffix(text, "ran\n") && !strings.Contains(text, "error: ") {
				p.Errorf("%s:\n%s", plant, out)
			}
		}

		// A repository there would be the only one that a later run protects.
		const nested = "--use git --rw .. --var git_nested=true"
		p.in("project/sub").refuses(nested, "git init")
		p.in("project/sub").inside(nested, "git init -q below")
	})
}

func TestSecretsHidesCopiesAndTokens(t *testing.T) {
	eachProject(t, nil, func(p project) {
		const flags, token = "--use secrets --rw .", "//example.org/:_authToken=dummy-token\n"
		hidden := strings.Fields(`.env~ #.env# .env.swp ..env.swp prod.env prod.env~ .prod.env.swo #.env.local# tls.key.bak .tls.pem.swp tls.key.~1~
			id_rsa.old #id_ed25519# .netrc~ .env-prod .env_local ..env-prod.swp .npmrc .npmrc~ a/.npmrc é/.npmrc .yarnrc.yml .pypirc .bundle/config`)
		for _, name := range hidden {
			p.files(name, token)
		}
		shown := strings.Fields(".env.local.example example.env .env-example .env_sample id_rsa.pub vite.env.d.ts a.key.ts b/.npmrc b/c/.yarnrc.yml b/.pypirc b/.bundle/config")
		for _, name := range shown {
			p.files(name, "registry=https://example.org/\n//example.org/:_authToken=${NPM_TOKEN}\n")
		}
		p.inside(flags, "cat "+strings.Join(shown, " "))
		var reads []string
		for _, name := range hidden {
			reads = append(reads, "grep dummy-token './"+name+"'")
		}
		p.inside("--rw .", strings.Join(reads, "\n"))
		p.refuses(flags, append(reads, ": >.npmrc", "mv a/.npmrc b/.npmrc", "ln -f a/.npmrc b/.npmrc", "mv a node_modules")...)

		// Harmless files under names that could pass for those of the others.
		p.files("*/.npmrc", "", "e\u0301/.npmrc", "", "$HOME/.npmrc", "")
		p.inside(flags, "mkdir many; cd many; seq 1100 | xargs mkdir")
		p.outside("ln -sf ../a/.npmrc b/.npmrc")
		p.refuses(flags, append(reads, "cat b/.npmrc")...)
	})
}

func TestNpmKeepsItsSettings(t *testing.T) {
	eachProject(t, []string{"npm"}, func(p project) {
		const flags, token = "--use node --use secrets --rw .", "//example.org/:_authToken=dummy-token\n"
		const show = "npm config get ignore-scripts registry save-exact"
		p.files("../home/.npmrc", token+"ignore-scripts=true\nregistry=https://example.org/\nsave-exact=true\n", "package.json", "{}", ".npmrc", "save-exact=false\n")
		p.agrees(flags, show, "ignore-scripts=true", "https://example.org/", "save-exact=false")
		p.files(".npmrc", token+"registry=https://example.org/team/\n")
		p.agrees(flags, show, "example.org/team/")

		p.files("../home/.npmrc", "@team:registry=https://example.org/\n", "../hidden", token+"tag=dummy-token\n")
		p.outside("ln -sf ../hidden .npmrc")
		p.want(p.inside(flags, "! env | grep dummy-token && npm config get @team:registry"), "https://example.org/")
	})
}

func TestPipKeepsItsSettings(t *testing.T) {
	eachProject(t, []string{"pip"}, func(p project) {
		p.files("../home/.config/pip/pip.conf", "[global]\nindex-url = https://ada:dummy-token@example.org/simple\n[install]\nno-index = true\nfind-links =\n  one\n  two\n")
		p.agrees("--use python --rw .", "pip install --break-system-packages --dry-run absent 2>/dev/null | grep Looking", "Looking in links: one, two")
	})
}

func TestGoKeepsItsSettings(t *testing.T) {
	eachProject(t, []string{"go"}, func(p project) {
		p.outside("go env -w GOPRIVATE=example.org CGO_ENABLED=0 GOFLAGS=-tags=extra GOPROXY=https://ada:dummy-token@example.org")
		p.agrees("--use go --rw .", "go env GOPRIVATE CGO_ENABLED; go env GOFLAGS | grep -o tags=extra; go env GOPROXY | grep -o 'example.org$'", "example.org\n0")
	})
}

func TestCargoKeepsItsSettings(t *testing.T) {
	eachProject(t, []string{"cargo"}, func(p project) {
		p.files("../home/.cargo/config.toml", "[alias]\nmine = 'version'\n", "../home/app/", "")
		p.in("home/app").agrees("--use rust --use secrets --rw .", "cargo mine", "cargo ")
		p.want(p.warned("--use rust --rw .", "true"), "cargo runs without", "config.toml")
	})
}

func TestBundlerKeepsItsSettings(t *testing.T) {
	eachProject(t, []string{"ruby", "bundle"}, func(p project) {
		p.files("../home/.bundle/config", "---\nBUNDLE_WITHOUT: \"test:docs\"\nBUNDLE_GEMS__EXAMPLE__ORG: \"dummy-token\"\n", "Gemfile", "")
		const flags = "--use ruby --use secrets --rw ."
		p.inside(flags, "bundle config set --local frozen true")
		p.agrees(flags, `ruby -rbundler -e 'p Bundler.settings[:without], Bundler.settings[:frozen]'`, "[:test, :docs]\ntrue")
	})
}
