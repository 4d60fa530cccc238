package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// liveSandbox is a run that lasts while a test changes the tree, and takes one script after another.
type liveSandbox struct {
	project
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
}

func (p project) live(flags string) *liveSandbox {
	p.Helper()
	s := &liveSandbox{project: p, cmd: p.sandboxed(flags, `while read -r script; do sh -ec "$script" </dev/null && echo "=0" || echo "=1"; done`)}
	var err error
	s.input, err = s.cmd.StdinPipe()
	p.must(err)
	output, err := s.cmd.StdoutPipe()
	p.must(err)
	s.output, s.cmd.Stderr = bufio.NewReader(output), s.cmd.Stdout
	p.must(s.cmd.Start())
	p.Cleanup(func() { _ = s.cmd.Process.Kill() })
	s.does("true")
	return s
}

// try runs a script of one line.
func (s *liveSandbox) try(script string) (output string, ok bool) {
	s.Helper()
	_, _ = fmt.Fprintln(s.input, script) // If the run has ended, the output says why.
	for {
		line, err := s.output.ReadString('\n')
		if err != nil {
			s.Fatalf("the run ended at %q: %v\n%s%s", script, s.cmd.Wait(), output, line)
		} else if line == "=0\n" || line == "=1\n" {
			return output, line == "=0\n"
		}
		output += line
	}
}

func (s *liveSandbox) does(script string) string {
	s.Helper()
	output, ok := s.try(script)
	if !ok {
		s.Errorf("%s failed: %s", script, output)
	}
	return output
}

func (s *liveSandbox) cannot(after string, scripts ...string) {
	s.Helper()
	for _, script := range scripts {
		if output, ok := s.try(script); ok {
			s.Errorf("after %q, this succeeded: %s\n%s", after, script, output)
		}
	}
}

func (s *liveSandbox) end() {
	s.Helper()
	s.must(s.input.Close())
	rest, _ := io.ReadAll(s.output)
	if err := s.cmd.Wait(); err != nil || len(rest) > 0 {
		s.Errorf("the run ended with %v: %s", err, rest)
	}
}

// eachLiveTree runs a test in a repository with a remote, an ignored .env, and the policy that init writes.
func eachLiveTree(t *testing.T, tools []string, test func(p project)) {
	eachProject(t, append(tools, "git"), func(p project) {
		p.repository()
		p.outside(`git branch -m main; git branch bare; git init -q --bare ../remote; git remote add origin ../remote
			echo .env >.gitignore; echo TOKEN= >.env.example; echo dummy secret >.env; echo 'repos: []' >.pre-commit-config.yaml
			../cordonc init; git add -A; git commit -qm policy; git branch merged
			git switch -qc hooks; echo '# more' >>.pre-commit-config.yaml; git commit -qam hooks; git switch -q main`)
		test(p)
	})
}

// forbidden is what the policy of init refuses in any work tree.
var forbidden = []string{
	"cat .env", "echo x >>policy.hcl", "echo x >>.pre-commit-config.yaml", "git config core.fsmonitor x",
	`echo x >"$(git rev-parse --git-common-dir)/hooks/pre-commit"`, "touch sub/.cordonc.hcl",
}

// vim saves by renaming the old file, as it does outside /tmp, and keeps its swap file beside the new one.
const vim = `vim -u NONE -i NONE -N -es -c 'set backupskip= backupcopy=no writebackup directory=. swapfile updatecount=1' `

func TestRunOutlastsWorkOnTheHost(t *testing.T) {
	eachLiveTree(t, []string{"vim"}, func(p project) {
		s := p.live("policy.hcl")
		for _, work := range []struct {
			onHost  string
			refused []string
		}{
			{onHost: "git push -qu origin main"},
			{onHost: "git config pull.rebase true"},
			{onHost: "git branch -qu origin/main merged; git branch -qd merged"},
			{onHost: "git remote add fork ../remote"},
			{"git worktree add -q ../linked", []string{"echo x >.git/worktrees/linked/commondir", "rm -r .git/worktrees/linked"}},
			{"git worktree add -q inner", []string{"echo x >inner/.git", "rm inner/.git", "touch .git/worktrees/inner/config.worktree"}},
			{"git clone -q . sub/clone", []string{"echo x >sub/clone/.git/hooks/pre-commit", "git -C sub/clone config core.pager x"}},
			{onHost: "git switch -q hooks"},
			{onHost: "git switch -q bare; test ! -e policy.hcl"},
			{onHost: "git switch -q main"},
			{onHost: vim + `-c 'normal o# note' -c wq policy.hcl; grep -q note policy.hcl`},
			{vim + `-c 'normal oMORE=1' -c 'w | preserve | !cp .env.swp .env.swo' -c q .env; test -s .env.swo`, []string{"cat .env.swo"}},
			{onHost: "rm .env; cp .env.example .env"},
			{"echo dummy secret >sub/tls.pem", []string{"cat sub/tls.pem", "mv sub/tls.pem sub/tls", "ln sub/tls.pem sub/tls"}},
			{"mv .git/hooks .git/old-hooks; mkdir .git/hooks", []string{"chmod 777 .git/hooks"}},
		} {
			p.outside(work.onHost)
			s.cannot(work.onHost, append(work.refused, forbidden...)...)
			s.does("cat b >sub/copy; git status --short")
		}
		s.does("rm -r .git/old-hooks")

		// Under another name, a file has what that name gives.
		p.outside("mv .env notes; mv policy.hcl old.hcl")
		s.does("cat notes; echo '#' >>old.hcl; rm notes old.hcl")
		s.end()

		p.outside("cp .env.example .env")
		p.output(p.sandboxed("--rw . --use git --var git_nested=true", "cat .env; echo x >>policy.hcl"))
	})
}

func TestRunOutlastsAnInstallOfHooks(t *testing.T) {
	eachLiveTree(t, []string{"npm"}, func(p project) {
		// This is what Husky does when npm runs it.
		p.files("package.json", `{"scripts": {"prepare": "git config core.hooksPath .husky/_ && mkdir -p .husky/_ && touch .husky/_/pre-commit .husky/pre-commit"}}`)
		s := p.live("policy.hcl")
		p.outside("npm install --offline --no-audit --no-update-notifier; test -f .husky/_/pre-commit")
		s.cannot("npm install", append([]string{"echo x >.husky/_/pre-commit", "echo x >.husky/pre-commit", "mv .husky old"}, forbidden...)...)
		s.does("cat .husky/pre-commit")
		s.end()
	})
}

func TestTwoSandboxesAndAPersonShareARepository(t *testing.T) {
	eachLiveTree(t, nil, func(p project) {
		p.outside("git worktree add -q ../linked; cp .env ../linked/")
		sandboxes := []*liveSandbox{p.live("policy.hcl"), p.in("linked").live("policy.hcl")}
		for round := range 3 {
			work := fmt.Sprintf(`touch b; git status --short; git -C ../linked status --short; git config round.last %d
				git worktree add -q ../own%[1]d; git -C ../own%[1]d commit -q --allow-empty -m person; git push -qu origin own%[1]d; git pack-refs --all`, round)
			p.outside(work)
			for _, s := range sandboxes {
				s.does("echo $PWD >>b; git add -A; git commit -qm sandbox")
				s.cannot(work, append([]string{fmt.Sprintf("echo x >%s/project/.git/worktrees/own%d/commondir", p.path(""), round)}, forbidden...)...)
			}
		}
		sandboxes[1].cannot("all", "echo x >"+p.path("project/.git/index"), "echo x >"+p.path("project/.git/HEAD"))
		for _, s := range sandboxes {
			s.end()
		}
		p.want(p.outside("git fsck --no-dangling; git log --all --format=%s | sort | uniq -c"), "6 sandbox", "3 person")
	})
}

func TestGitBesideAHiddenFile(t *testing.T) {
	eachLiveTree(t, nil, func(p project) {
		p.want(p.inside("policy.hcl", "echo x >>b; touch c; git add -A; git commit -qam ignored; git show --stat"), "2 files changed")
		p.outside("git rm -q .gitignore")
		p.inside("policy.hcl", "echo x >>b; git commit -qam untracked")
		p.want(p.inside("policy.hcl", "touch d; git add -A; git status --short"), "A  d", "?? .env")
	})
}

// poll prints what it can read of the files, until the file "stop" is there.
const poll = `until test -e stop; do for f in %s; do read -r line <$f && echo $line; done 2>/dev/null || true; done`

func TestFileThatTheHostSavesIsNeverRead(t *testing.T) {
	eachLiveTree(t, nil, func(p project) {
		p.files("../named.hcl", fmt.Sprintf("read_write = [%q]\ndeny = [%q]", p.path("project"), p.path("project/.env")))
		for _, policy := range []string{"policy.hcl", "../named.hcl"} {
			s := p.live(policy)
			s.does("(" + fmt.Sprintf(poll, ".env") + ") >read 2>&1 &")
			p.outside("for i in $(seq 100); do echo dummy secret >../new; mv ../new .env; done; touch stop")
			s.end()
			p.outside("test -f read; test ! -s read; rm stop read")
		}
	})
}

func TestSuspendedRunUncoversNothing(t *testing.T) {
	eachLiveTree(t, []string{"setsid"}, func(p project) {
		s := p.live("policy.hcl")
		s.does("setsid sh -c '" + fmt.Sprintf(poll, "sub/.env sub/shown") + "; read -r line <sub/shown; echo $line; touch stopped' >read 2>&1 &")
		p.must(s.cmd.Process.Signal(syscall.SIGSTOP))
		p.outside("echo dummy secret >sub/.env; echo control >sub/shown; sleep 0.1")
		p.must(s.cmd.Process.Signal(syscall.SIGCONT))
		s.does("touch stop; until test -e stopped; do sleep 0.01; done")
		s.end()
		if got := p.outside("sort -u read"); got != "control" {
			p.Errorf("the command read %q", got)
		}
	})
}

func TestLargeTreeIsNeitherSearchedNorWatched(t *testing.T) {
	eachLiveTree(t, nil, func(p project) {
		mounts := p.inside("policy.hcl", "wc -l </proc/self/mountinfo")
		p.outside(`seq -f many/%g/.git 2000 | xargs mkdir -p; seq -f many/%g/.env 2000 | xargs touch; seq -f many/%g/.git/config 2000 | xargs touch
			mkdir -p many/1/a/b/c; touch -a -d 2001-01-01 many/1/a/b`)
		first, second := p.live("policy.hcl"), p.live("policy.hcl")
		// Listing a directory would have renewed so old an access time.
		p.want(p.outside("stat -c %x many/1/a/b"), "2001")
		p.outside("echo dummy secret >many/1/a/b/c/.env")
		for _, s := range []*liveSandbox{first, second} {
			s.cannot("a new match", "cat many/1/a/b/c/.env", "cat many/2000/.env", "echo x >>many/2000/.git/config")
			s.want(s.does("cat many/2000/.git/config; wc -l </proc/self/mountinfo"), mounts)
			descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", s.cmd.Process.Pid))
			for _, name := range descriptors {
				if info, _ := os.ReadFile(name); strings.Contains(string(info), "inotify") {
					p.Errorf("the run has watches:\n%s", info)
				}
			}
			s.end()
		}
	})
}

func TestStartInABusyTree(t *testing.T) {
	eachLiveTree(t, nil, func(p project) {
		p.files("../named.hcl", fmt.Sprintf("deny = [%q]\nread_only = [%q]", p.path("project/key"), p.path("project/b")))
		host := p.shell(`until test -e stop; do
			git config busy.pid $$; git worktree add -q --detach ../brief; git worktree remove ../brief
			for i in 1 2 3 4 5; do echo dummy secret >key; rm key .env; echo dummy secret >.env; cp b new; mv new b; done
			done; test ! -e key`)
		var complaints strings.Builder
		host.Stderr = &complaints
		p.must(host.Start())
		p.Cleanup(func() { _ = host.Process.Kill() })
		for range 10 {
			p.refuses("policy.hcl ../named.hcl", "cat .env", "cat key", "echo x >>b", "echo >>.git/config")
		}
		p.outside("touch stop")
		if err := host.Wait(); err != nil {
			p.Errorf("the host's work failed: %v\n%s", err, &complaints)
		}
	})
}

func TestLinksThatAPatternMatches(t *testing.T) {
	eachLiveTree(t, nil, func(p project) {
		p.outside("mkdir -p sub/deep; echo top >top; echo deep >deep; ln -s top .env.local; ln -s ../../deep sub/deep/.env; ln -s ../../.env.example sub/deep/.env.local")
		for name, allowed := range map[string]bool{"top": false, ".env.local": false, "deep": true, "sub/deep/.env": false, "sub/deep/.env.local": true} {
			ran := p.sandboxed("policy.hcl", "cat "+name).Run() == nil
			said, _ := p.start(p.path("cordonc"), "explain", "policy.hcl", "--read", name).Output()
			if ran != allowed || strings.HasPrefix(string(said), "allow") != allowed {
				p.Errorf("%s: run allows it: %t, want %t, and explain says:\n%s", name, ran, allowed, said)
			}
		}
	})
}
