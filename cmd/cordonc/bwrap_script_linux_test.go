package main

import (
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// scriptFails checks that a script refuses to start, and says why.
func (p project) scriptFails(script, why string) {
	p.Helper()
	p.want(p.outside(script+" true 2>&1 || echo status $?"), why, "status 125")
}

func TestScriptHidesWhatIsMadeAfterTheBuild(t *testing.T) {
	eachProject(t, []string{"busybox", "bash"}, func(p project) {
		p.files("policy.hcl", `
			read_write  = ["."]
			deny        = ["**/*.key", "gone"]
			deny_except = ["**/public.key"]
			accept_gaps = ["denied-path-creation"]`, "gone", "", "bin/keep", "")
		p.quietly("build policy.hcl --target bwrap -o bin/local.sh")
		p.quietly("build policy.hcl --target bwrap -o bin/portable.sh --portable")
		for _, odd := range []string{"sub/a", "new\nline/a", "a\n", `it's "$(x)"`, "-n", "[a]*?", `back\slash`, "\xff\xfe", "é"} {
			p.files("odd/"+odd+".key", "secret\n")
		}
		p.files("public.key", "shown\n", "target", "secret\n", "closed/a.key", "secret\n")
		p.outside(`mkdir ../tools; for tool in awk find grep readlink; do ln -s "$(command -v busybox)" ../tools/$tool; done
			sed "s|^cordonc_tools=|&${PWD%/*}/tools:|" bin/local.sh >bin/busybox.sh; ! cmp -s bin/local.sh bin/busybox.sh`)
		p.outside("rm gone; ln -s target link.key; chmod 0 closed")
		defer p.outside("chmod 700 closed")
		for _, shell := range []string{"sh", "bash", "busybox sh"} {
			for _, script := range []string{"bin/local.sh", "bin/portable.sh", "bin/busybox.sh"} {
				got := p.outside(shell + " " + script + ` sh -c 'exec 2>/dev/null; chmod 700 closed; find odd closed ! -type d -exec cat {} +
					cat target public.key; mv odd/sub moved && echo moved; mv bin moved && echo moved; (echo >>` + script + `) && echo changed; true'`)
				if p.outside("chmod 0 closed"); got != "shown" {
					p.Errorf("%s %s printed %q", shell, script, got)
				}
			}
		}
	})
}

func TestScriptWithoutPatternsNoticesChanges(t *testing.T) {
	p := callersProject(t)
	p.files("policy.hcl", "read_write = [\".\"]\ndeny = [\"later\"]\naccept_gaps = [\"denied-path-creation\"]\n", "open", "shown\n")
	p.quietly("build policy.hcl --target bwrap -o sandbox.sh")
	for range 2 {
		if got := p.outside("./sandbox.sh sh -c 'exec 2>/dev/null; cat open later; (echo >>sandbox.sh) && echo changed; true'"); got != "shown" {
			t.Errorf("got %q", got)
		}
		p.files("later", "secret\n")
	}
}

func TestScriptFollowsNoExceptedLinkWhereAFlagOverridesAWrite(t *testing.T) {
	p := callersProject(t)
	p.files("policy.hcl", `
		read_write  = ["."]
		deny        = ["**/*.key"]
		deny_except = ["public/a.key"]`, "private/a.key", "secret\n", "open", "shown\n")
	p.outside("ln -s private public")
	p.quietly("build policy.hcl --ro . --target bwrap --accept-gap late-match -o sandbox.sh")
	if got := p.outside("./sandbox.sh sh -c 'cat open private/a.key 2>/dev/null; true'"); got != "shown" {
		t.Errorf("got %q", got)
	}
}

func TestPortableScriptServesATeam(t *testing.T) {
	t.Parallel()
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		p := newProject(t, user, "git")
		p.files("package.json", "{}", ".gitignore", ".env\n")
		p.repository()
		p.quietly("init")
		p.quietly("build policy.hcl --target bwrap --portable -o sandbox.sh")
		const elsewhere = "other's * $checkout"
		p.outside(`git add -A; git commit -qm script; git clone -q . "../other's * \$checkout"`)
		clone := p.in(elsewhere)
		clone.outside("../cordonc build policy.hcl --target bwrap --portable | cmp - sandbox.sh")
		clone.files("sub/.env", "dummy secret")
		got := clone.outside(`cd sub; ../sandbox.sh sh -c 'pwd; cat .env; touch ../.git/hooks/x; cd ..; touch "$XDG_CACHE_HOME/kept"; ` + commit + `' 2>&1`)
		clone.want(got, p.path(elsewhere)+"/sub", "Permission denied", "Read-only", "Ada")
		if strings.Contains(got, "dummy secret") {
			t.Errorf("the secret is readable:\n%s", got)
		}
		clone.outside(`./sandbox.sh sh -c 'test -e "$XDG_CACHE_HOME/kept"'`)
		p.outside(`./sandbox.sh sh -c '! test -e "$XDG_CACHE_HOME/kept"'`)

		p.outside("git worktree add -q ../linked; cp sandbox.sh ../home/; ./sandbox.sh true")
		p.scriptFails("../linked/sandbox.sh", "linked worktree")
		p.scriptFails("../home/sandbox.sh", "must lie in")
		for key, why := range map[string]string{"core.hooksPath": "core.hooksPath", "include.path": "includes other files"} {
			p.scriptFails("cp .git/config ../config; git config "+key+" x; ./sandbox.sh", why)
			p.outside("cp ../config .git/config")
		}
		p.scriptFails("git config --global github.token dummy; ./sandbox.sh", "credential")
		p.scriptFails("mkdir -p .git/modules/library; ./sandbox.sh", "submodules")
	})
}
