package main

import (
	"bufio"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// eachGitBackend runs a test in a clone of ../origin.git, with the flags for each backend.
func eachGitBackend(t *testing.T, test func(p project, flags string)) {
	t.Parallel()
	for _, backend := range []string{"bwrap", "oci", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			if backend == "oci" {
				testenv.Tool(t, "runc")
			}
			eachRepository(t, func(p project) {
				p.outside(`git branch -m main; git clone -q --bare . ../origin.git; git -C ../origin.git branch theirs
					git remote add origin "$(dirname "$PWD")/origin.git"; git fetch -q; git branch -qu origin/main`)
				test(p, withGit+" --backend "+backend+" --rw "+p.path("origin.git"))
			})
		})
	}
}

// tries runs a script that must succeed, and returns what it and cordonc printed.
func (p project) tries(flags, script string) string {
	p.Helper()
	out, err := p.sandboxed(flags, script).CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestGitDoesItsBookkeeping(t *testing.T) {
	eachGitBackend(t, func(p project, flags string) {
		p.outside("chmod 640 .git/config; git worktree add -q ../linked")
		told := p.tries(flags, `git switch -qc mine; git push -qu origin mine; git switch -q --track origin/theirs; git branch -m theirs ours
			git branch -q --track gone origin/main; git branch -qd gone; git branch -q other; git branch -qu origin/main other
			git remote add fork git@example.org:ada/x.git; git remote add typo https://example.org/x; git remote remove typo
			git remote add near ../library; git config user.name 'Zoë "Z" #1'`)
		p.want(told, `added the remote "fork", at "git@example.org:ada/x.git"`)
		if strings.Count(told, "warning") != 2 || strings.Contains(told, "error") {
			p.Errorf("want only a warning for each new remote:\n%s", told)
		}
		p.in("linked").inside(flags, "git branch -qu origin/main")
		got := p.outside("git config --local -l; stat -c mode=%a .git/config; test ! -e .git/config.lock")
		p.want(got, "branch.mine.merge=refs/heads/mine", "branch.ours.merge=refs/heads/theirs", "branch.other.remote=origin",
			"branch.linked.remote=origin", "remote.fork.url=git@", "remote.near.url", `user.name=Zoë "Z" #1`, "mode=640")
		if strings.Contains(got, "gone") || strings.Contains(got, "typo") {
			p.Errorf("what was removed is still there:\n%s", got)
		}

		before := p.outside("cat .git/config")
		p.want(p.tries(flags, `for change in 'config core.fsmonitor x' 'remote set-url origin https://example.org/x' 'remote rename origin old' \
				'remote remove origin' 'config branch.main.remote fork' "remote add planted $PWD/.git/planted"; do if git $change; then exit 1; fi; done`),
			`refused a change to ./.git/config: "core.fsmonitor" is not among`, `"remote.origin.url" would redirect`, "to another remote", "whose hooks", "cannot rename")
		p.refuses(flags, "mkdir -p .git/remotes; echo >.git/remotes/new", "mkdir -p .git/branches; echo >.git/branches/new")
		p.refuses(flags, "echo >>.git/config", "cp .git/config new; mv new .git/config", "ln .git/config new2", "ln b .git/config.lock",
			"ln -s ../b .git/config.lock", "cp b new; mv new .git/config.lock", "rm .git/config")
		p.inside(flags, `set -C; exec 3>.git/config.lock; cat .git/config >&3; mv .git/config.lock .git/config
			echo '[core] fsmonitor = x' >&3; exec 3>.git/config.lock`)
		if after := p.outside("cat .git/config; test ! -e .git/config.lock"); after != before {
			p.Errorf("the configuration has become:\n%s", after)
		}
	})
}

func TestGitConfigurationStaysReadOnlyWhereThePolicySaysSo(t *testing.T) {
	eachRepository(t, func(p project) {
		p.files("own.hcl", `deny_write = [".git/config"]`, "gap.hcl", `accept_gaps = ["run:denied-path-creation"]`)
		for _, more := range []string{"own.hcl", "gap.hcl", "--var git_write=false"} {
			p.tries(withGit+" "+more, "! git config user.name Bob")
		}
		p.inside(withGit, "git config user.name Bob")
	})
}

func TestTheHostsLockOnGitsConfigurationIsOutOfReach(t *testing.T) {
	eachRepository(t, func(p project) {
		cmd := p.sandboxed(withGit, `echo ready; read -r line; exec 2>/dev/null
			for try in 'echo >>.git/config.lock' 'rm .git/config.lock' 'ln .git/config.lock x' 'mv .git/config.lock x' \
				'mv b .git/config.lock' 'mv .git/config.lock .git/config' 'git config user.name Bob'; do if sh -c "$try"; then exit 1; fi; done`)
		stdin, err := cmd.StdinPipe()
		p.must(err)
		stdout, err := cmd.StdoutPipe()
		p.must(err)
		p.must(cmd.Start())
		_, err = bufio.NewReader(stdout).ReadString('\n')
		p.must(err)
		p.outside("cp .git/config .git/config.lock")
		_, err = stdin.Write([]byte("\n"))
		p.must(err)
		p.must(cmd.Wait())
		p.outside("cmp .git/config .git/config.lock")
	})
}

// treeState prints the branches, the index and every file with its mode and content.
const treeState = `git for-each-ref refs/heads; git symbolic-ref HEAD; git ls-files -s; git status --short
	find . -name .git -prune -o -printf '%p %M %l\n' | sort; find . -name .git -prune -o -type f -print | sort | xargs cat`

func TestGitChangesNothingIfItCannotChangeAProtectedFile(t *testing.T) {
	eachGitBackend(t, func(p project, flags string) {
		p.outside(`echo old >.pre-commit-config.yaml; echo x >.a; chmod +x .a; ln -s b link; echo keep >keep; git add .; git commit -qm base
			others() { echo new >.a; echo new >b; git rm -qr sub; mkdir -p z/deep; echo z >z/deep/z; ln -sf z link; git add .; git commit -qm $1; }
			git switch -qc changes main; echo new >.pre-commit-config.yaml; others changes; git push -q origin changes
			git switch -qc adds main; mkdir .husky; echo new >.husky/pre-commit; others adds
			git switch -qc removes main; rm .pre-commit-config.yaml; others removes
			git switch -qc harmless main; others harmless
			git switch -qc diverged main; echo c >c; git add c; git commit -qm c; git switch -q main`)
		unchanged := func(commands ...string) {
			p.Helper()
			before := p.outside(treeState)
			for _, command := range commands {
				p.want(p.tries(flags, "! git "+command), "git was stopped, because it would change .", "are as they were")
				if after := p.outside(treeState); after != before {
					p.Fatalf("git %s changed\n%s\ninto\n%s", command, before, after)
				}
			}
		}
		unchanged("switch changes", "switch adds", "checkout removes", "pull --ff-only origin changes")
		if !strings.Contains(flags, "bwrap") {
			return
		}
		p.outside("git switch -q diverged")
		unchanged("merge changes", "rebase changes", "cherry-pick adds")
		p.outside("test ! -e .git/MERGE_HEAD; test ! -e .git/rebase-merge; echo unsaved >>b")
		unchanged("reset --hard changes")
		p.outside("echo edited >>.pre-commit-config.yaml")
		unchanged("stash")
		p.want(p.tries(flags, "! git stash -u"), "keep the stash entry")
		p.outside("git reset -q --hard")
		p.inside(flags, `git switch -q harmless; test -z "$(git status --short)"; test ! -e sub`)
	})
}

func TestUndoingACheckoutKeepsWhatOthersSaved(t *testing.T) {
	eachRepository(t, func(p project) {
		// The filter of the last file stands in for an editor that saves the first.
		p.outside(`echo old | tee .pre-commit-config.yaml c z; git add .; git commit -qm base; git switch -qc changes
			echo new | tee .pre-commit-config.yaml b c z; git commit -qam changes; git switch -q -
			echo 'z filter=editor' >.git/info/attributes; git config filter.editor.smudge 'echo saved >>b; cat'`)
		p.want(p.tries(withGit, "! git switch changes"), "some files could not be put back")
		if got := p.outside("cat b c z"); got != "new\nsaved\nold\nold" {
			p.Errorf("the files hold:\n%s", got)
		}
	})
}

func TestUndoingACheckoutOfMoreFilesThanCanBeHeld(t *testing.T) {
	eachRepository(t, func(p project) {
		p.outside(`echo old | tee .pre-commit-config.yaml $(seq 100); git add .; git commit -qm base; git switch -qc changes
			echo new | tee .pre-commit-config.yaml $(seq 100); git commit -qam changes; git switch -q -`)
		p.want(p.outside("ulimit -n 512; ! "+p.path("cordonc")+" run "+withGit+" -- git switch changes 2>&1"), "are as they were")
		if got := p.outside("git status --short"); got != "" {
			p.Errorf("changed:\n%s", got)
		}
	})
}

func TestGitLeavesNothingOfAWorktreeOrSubmoduleThatItCannotAdd(t *testing.T) {
	eachRepository(t, func(p project) {
		p.outside(`git config --global protocol.file.allow always; git clone -q . ../library
			for name in new listed behind; do git submodule -q add ../library $name; done; git commit -qm modules
			git submodule -q deinit new listed; rm -r .git/modules/new .git/modules/listed; git submodule -q init listed
			git -C behind commit -q --allow-empty -m more`)
		const state = treeState + "; cat .git/config; ls .git .git/modules; git submodule status"
		before := p.outside(state)
		for _, command := range []string{
			"worktree add tree", "worktree add -b topic /tmp/tree", "worktree add --detach tree",
			"submodule update --init new", "submodule update listed", "submodule update behind", "submodule add ../library more",
		} {
			p.tries(withGit+" --ro "+p.path("library"), "! git "+command)
			if after := p.outside(state); after != before {
				p.Fatalf("git %s changed\n%s\ninto\n%s", command, before, after)
			}
		}
		p.inside(withGit, "git branch topic; git worktree list")
	})
}

func TestGitAddsAllButWhatIsDenied(t *testing.T) {
	eachRepository(t, func(p project) {
		p.files(".env", "dummy", ".env.example", "", "[a] b/.env", "dummy", "[a] b/c", "", "sub/.env", "dummy", "mine", "", ".git/info/exclude", "mine")
		p.in("project/sub").inside("--use git --use secrets --rw ..", "git add -A")
		if got := p.outside("git diff --cached --name-only; cat .git/info/exclude"); got != ".env.example\n[a] b/c\nmine" {
			p.Errorf("added, and excluded:\n%s", got)
		}
	})
}
