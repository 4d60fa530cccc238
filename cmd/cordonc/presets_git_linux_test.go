package main

import (
	"strings"
	"testing"
)

const withGit = "--use git --rw ."

// repository makes the project a repository with a commit, for a user with a name.
func (p project) repository() {
	p.Helper()
	p.outside(`git config --global user.name Ada; git config --global user.email ada@example.org
		git init -q; mkdir -p sub; echo a >sub/a; echo b >b; git add .; git commit -qm first`)
}

func eachRepository(t *testing.T, test func(p project)) {
	eachProject(t, []string{"git"}, func(p project) {
		p.repository()
		test(p)
	})
}

const commit = "echo more >>new; ln -sf new link; git add -A; git commit -qam work; git switch -qc \"b$(git rev-parse HEAD)\"; git log -1 --format=%an --stat"

const history = `old=$(git branch --show-current); echo x >>b; git stash -q; git switch -qc "$old-side" HEAD~; git stash pop -q
	git commit -qam side; git rebase -q $old; git switch -q $old; git merge -q --no-ff -m merged $old-side; git log -1 --format=%s`

func TestGitWorksFromEveryKindOfWorkTree(t *testing.T) {
	eachRepository(t, func(p project) {
		p.outside(`git worktree add -q ../linked; git worktree add -q ../other; git clone -q . ../library
			git -c protocol.file.allow=always submodule -q add ../library module; git commit -qm module`)
		for _, dir := range []string{"project", "project/sub", "linked", "linked/sub", "project/module"} {
			p.want(p.in(dir).inside(withGit, commit), "Ada", "2 files changed")
			p.want(p.in(dir).outside("git log -1 --format=%s"), "work")
		}
		for _, dir := range []string{"project", "linked", "project/module"} {
			p.want(p.in(dir).inside(withGit, history), "merged")
		}
		p.inside(withGit, "ln -sfn . link")
		p.inside(withGit, "git commit -qam link; ln -sfn b link; rm link")
		p.in("project/sub").refuses(withGit, "echo x >>../b")
		p.in("project/sub").inside("--use git --rw ..", "echo x >>../b")
		p.in("project/sub").inside(withGit+" --var git_write=false", "git log -1; ! git commit --allow-empty -m x 2>/dev/null")

		common := p.path("project/.git")
		p.in("linked").refuses(withGit, "echo x >"+common+"/hooks/pre-commit", "echo x >>"+common+"/config", "echo x >.git", "rm .git",
			"echo x >"+common+"/worktrees/linked/commondir", "echo x >"+common+"/worktrees/linked/gitdir",
			"echo x >"+common+"/worktrees/linked/config.worktree", "echo x >"+common+"/worktrees/other/commondir", "cat ../project/b")
		for _, dir := range []string{"project", "linked"} {
			p.in(dir).inside(withGit, "git worktree prune 2>/dev/null || true")
		}
		p.in("other").outside("git status")
	})
}

func TestGitHooksCannotBePlanted(t *testing.T) {
	eachRepository(t, func(p project) {
		p.outside(`git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library module
			git -C module config include.path ../../../module/settings; git init -q nested
			git config core.hooksPath .husky/_; git config include.path ../common.gitconfig
			git config includeIf.onbranch:later.path ../later.gitconfig; git config -f common.gitconfig core.hooksPath tools/hooks
			git config --global core.hooksPath /dev/null; mkdir scripts; touch scripts/check; ln -s ../../scripts/check .git/hooks/pre-push`)
		var plants []string
		for _, name := range strings.Fields(`.git/hooks/pre-commit .git/config .git/config.worktree .git/commondir .git/worktrees/x/commondir
			.husky/_/pre-commit .husky/pre-commit tools/hooks/pre-commit common.gitconfig later.gitconfig scripts/check .pre-commit-config.yaml
			.git/modules/module/config .git/modules/module/hooks/pre-commit module/.git module/settings
			nested/.git/config nested/.git/hooks/pre-commit sub/.git new/deep/.git/config HEAD sub/HEAD`) {
			plants = append(plants, "mkdir -p $(dirname "+name+"); echo >>"+name)
		}
		p.refuses(withGit, append(plants, "mv .git old", "mv .git/hooks .git/old", "git init /tmp/made; mv /tmp/made sub/",
			"ln -s /tmp sub/.git", "mkdir -p staged/hooks; rmdir tools 2>/dev/null || true; mv -T staged tools")...)
		p.inside(withGit, "git status >/dev/null")
		p.inside(withGit+" --var git_nested=true", "git init -q fresh")

		// The control: without the preset, the same writes succeed.
		p.output(p.sandboxed("--rw .", strings.Join(plants[:len(plants)-4], "\n")))
	})
}

func TestWhatASandboxWroteGrantsNothingLater(t *testing.T) {
	eachRepository(t, func(p project) {
		victim := p.path("victim")
		p.outside(`git clone -q . ../victim; cd ../victim; git worktree add -q ../victims-worktree; mkdir inner`)
		p.files("../victim/inner/file", "")
		for name, forgery := range map[string]string{
			"file":      "echo gitdir: " + victim + "/.git >.git",
			"worktree":  "echo gitdir: " + victim + "/.git/worktrees/victims-worktree >.git",
			"link":      "ln -s " + victim + "/.git .git",
			"commondir": "git init -q; echo " + victim + "/.git >.git/commondir",
			"entry":     "mkdir -p worktrees/w; echo gitdir: worktrees/w >.git; echo $PWD/.git >worktrees/w/gitdir; echo " + victim + "/.git >worktrees/w/commondir",
			"removed":   "",
			"settings":  "git init -q; git config core.worktree " + victim + "; git config core.excludesFile " + victim + "/b; git config include.path " + victim + "/.git/HEAD",
		} {
			dir := p.in("forged-" + name)
			if forgery == "" {
				dir = p.in("victim/inner")
			}
			dir.files("/", "")
			dir.outside(forgery)
			out, err := dir.sandboxed(withGit, "for f in .git/HEAD b; do if test -e "+victim+"/$f; then echo exposed; fi; done").CombinedOutput()
			if err != nil || strings.Contains(string(out), "exposed") || strings.Contains(string(out), "is not granted") == (name == "settings") {
				p.Errorf("%s: %v\n%s", name, err, out)
			}
		}
	})
}

func TestGitConfigurationWithACredentialIsLeftOut(t *testing.T) {
	eachRepository(t, func(p project) {
		p.outside(`git config --global alias.hi '!echo hello'; git config --global core.excludesFile '~/ignored'; echo '*.log' >~/ignored`)
		p.want(p.inside(withGit, "git hi"), "hello")
		p.outside(`git config --global url.https://ada:dummy-token@example.org/.insteadOf https://example.org/; git config user.email work@example.org`)
		got := p.inside(withGit, "touch a.log c; git add -A; git commit -qm c; git log -1 --format='%an %ae' --stat; git config -l; env")
		p.want(got, "Ada work@example.org", "1 file changed")
		if strings.Contains(got, "dummy-token") {
			p.Errorf("the token is in the sandbox:\n%s", got)
		}
	})
}

func TestDeniedFileThatGitTracks(t *testing.T) {
	eachRepository(t, func(p project) {
		p.files(".env", "dummy secret")
		p.inside(withGit+" --use secrets", "true")
		for _, dir := range []string{"project", "project/sub"} {
			// The work tree is granted by the preset alone.
			p.want(p.in(dir).inside("--use git", "cat "+p.path("project/.env")), "dummy secret")
			p.in(dir).refuses("--use git --use secrets", "cat "+p.path("project/.env"))
		}
		p.files("../elsewhere/", "")
		elsewhere := "--use git --var git_project=" + p.path("project")
		p.want(p.in("elsewhere").inside(elsewhere, "cat "+p.path("project/.env")), "dummy secret")
		p.in("elsewhere").refuses(elsewhere+" --use secrets", "cat "+p.path("project/.env"))
		p.outside("git add .env; git commit -qm oops")
		for _, dir := range []string{"project", "project/sub"} {
			out, err := p.in(dir).sandboxed(withGit+" --use secrets", "! cat "+p.path("project/.env")+"; git show HEAD:.env").CombinedOutput()
			p.must(err)
			p.want(string(out), "history still contains what is denied here: .env", "git rm --cached", "Permission denied", "dummy secret")
		}
	})
}

func TestSharedPolicyProtectsTheCurrentRepositoryAndGrantsNotItsOwn(t *testing.T) {
	eachRepository(t, func(p project) {
		p.outside("git clone -q . ../dotfiles; git config core.hooksPath hooks")
		for _, name := range []string{"../dotfiles/agent.hcl", "../home/agent.hcl"} {
			p.files(name, "use \"git\" {}\nread_write = [path.cwd]\n")
			p.want(p.inside(name, commit), "Ada")
			p.refuses(name, "mkdir hooks", "git init sub", "cat ../dotfiles/.git/HEAD")
		}
	})
}

func TestProjectWithoutARepositoryCannotGetOne(t *testing.T) {
	eachProject(t, []string{"git"}, func(p project) {
		p.refuses(withGit, "echo gitdir: /elsewhere >.git", "git init", "git init --bare")
		p.inside(withGit+" --var git_nested=true", "git init -q")
	})
}
