package main

import (
	"bufio"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/projectcache"
)

func (p project) withCordonc() project {
	p.env = append(p.env, "CORDONC="+p.path("cordonc"))
	return p
}

type listedCache struct {
	projectcache.Cache
	Kind string `json:"kind"`
}

// caches returns the status and project of each cache, with the bench's directory left out.
func (p project) caches() (summary string, all []listedCache) {
	p.Helper()
	var list struct{ Caches []listedCache }
	if err := json.Unmarshal([]byte(p.outside("cd /; $CORDONC cache list --format json")), &list); err != nil {
		p.Fatal(err)
	}
	for _, cache := range list.Caches {
		summary += string(cache.Status) + ":" + strings.TrimPrefix(cache.Dir, p.path("project")) + " "
	}
	return strings.TrimSpace(summary), list.Caches
}

func (p project) wantCaches(want string) {
	p.Helper()
	if got, _ := p.caches(); got != want {
		p.Errorf("the caches are %q, want %q", got, want)
	}
}

func TestCachesAreListedAndRemoved(t *testing.T) {
	eachProject(t, nil, func(p project) {
		p = p.withCordonc()
		p.want(p.outside("$CORDONC cache; $CORDONC cache remove --all"), "there are no caches")
		p.outside(`mv ~/.cache ~/moved 2>/dev/null || mkdir ~/moved; ln -s moved ~/.cache
			mkdir -p a/sub b old kept ~/.local/state/cordonc/a; echo mine >kept/file; chmod 555 kept; echo 'use "tools" {}' >a/p.hcl
			fill='cd $XDG_CACHE_HOME; mkdir -p mod/x shut; printf 12345 >mod/x/f; ln -s $0 mod/link; chmod -R a-w .; chmod 0 shut'
			for dir in a/sub b old; do (cd $dir; $CORDONC run $OLDPWD/a/p.hcl -- sh -ec "$fill" $OLDPWD/kept); done
			rmdir b; mkdir -p ~/.cache/cordonc/scripts$PWD/script/@cordonc-cache/x`)
		p.wantCaches("exists:/a/sub gone:/b exists:/old gone:/script")
		if _, all := p.caches(); all[0].Size != 5 || all[0].InUse || all[0].LastUsed.IsZero() || all[0].PolicyDir != p.path("project/a") {
			p.Errorf("got %+v", all[0])
		}

		// A false record is not believed, and a missing one is as the first release left it.
		p.outside(`cd ~/.cache/cordonc; cat .b-*.project >"$(echo .old-*.project)"`)
		p.wantCaches("unknown: exists:/a/sub gone:/b gone:/script")
		p.outside(`rm ~/.cache/cordonc/.old-*; $CORDONC cache remove --gone`)
		p.wantCaches("unknown: exists:/a/sub")
		p.want(p.outside("$CORDONC cache list"), "5 B", "unknown  old-", "/a/sub (policy in ")

		p.outside("! $CORDONC cache remove 2>&1 && ! $CORDONC cache remove a kept 2>&1")
		p.wantCaches("unknown: exists:/a/sub")
		p.outside("$CORDONC cache remove a")
		p.wantCaches("unknown:")
		p.outside(`$CORDONC cache remove $(ls ~/.cache/cordonc)`)
		if left := p.outside("ls -A ~/.cache/cordonc; stat -c %a kept; cat kept/file; ls ~/.local/state/cordonc; chmod 755 kept"); left != "555\nmine\na" {
			p.Errorf("what is left: %s", left)
		}
	})
}

func TestCacheInUseStays(t *testing.T) {
	eachProject(t, nil, func(p project) {
		p = p.withCordonc()
		p.outside("$CORDONC build --use tools --target bwrap -o sandbox.sh 2>&1")
		for _, launcher := range []string{"$CORDONC run --use tools --", "$CORDONC run --use tools --backend landlock --", "sh sandbox.sh"} {
			cmd := p.shell(launcher + ` sh -ec 'touch $XDG_CACHE_HOME/f; echo ready; read line; test -e $XDG_CACHE_HOME/f'`)
			input, _ := cmd.StdinPipe()
			output, _ := cmd.StdoutPipe()
			cmd.Stderr = os.Stderr
			if err := cmd.Start(); err != nil {
				p.Fatal(err)
			}
			_, _ = bufio.NewReader(output).ReadString('\n')
			p.want(p.outside("$CORDONC cache list; $CORDONC cache remove --all 2>&1 || echo status $?"), "in use", "a sandbox is using it", "status 1")
			_, _ = input.Write([]byte("\n"))
			if err := cmd.Wait(); err != nil {
				p.Errorf("%s: %v", launcher, err)
			}
			// The script's cache has no record.
			p.want(p.outside("$CORDONC cache remove ."), "removed the cache of "+p.path("project"))
		}
	})
}

func TestStateIsRemovedOnlyWhenAskedFor(t *testing.T) {
	eachProject(t, nil, func(p project) {
		p = p.withCordonc()
		p.outside(`$CORDONC run --use claude -- sh -c 'echo dummy >$CLAUDE_CONFIG_DIR/login'; $CORDONC cache remove --all`)
		if _, all := p.caches(); len(all) != 1 || all[0].Kind != "state" || all[0].Size != 6 || all[0].Dir != p.path("project") {
			p.Errorf("got %+v", all)
		}
		p.want(p.outside("$CORDONC cache remove --state .; $CORDONC cache"), "removed the state of", "there are no caches")
	})
}

func TestOnlyARunWritesCopies(t *testing.T) {
	eachProject(t, nil, func(p project) {
		p = p.withCordonc()
		const settings, copied = "../home/.m2/settings.xml", `"$MAVEN_USER_HOME/settings.xml"`
		p.files(settings, "<settings><offline>true</offline><servers>dummy-token</servers></settings>", "p.hcl", `use "java" {}`)
		p.want(p.outside(`for verb in lint explain merge "diff p.hcl" "build --target bwrap"; do $CORDONC $verb p.hcl 2>&1; done >../said
			test ! -e ~/.cache/cordonc; if grep dummy-token ../said; then exit 1; fi; cat ../said`), "does not create")
		p.want(p.inside("--use java", "cat "+copied+"; echo changed >"+copied), "<offline>true")
		p.want(p.inside("--use java", "cat "+copied), "<offline>true")
		p.outside("rm " + settings)
		p.inside("--use java", "test ! -e "+copied)

		// A link that a sandbox leaves does not lead the next run to the user's own file.
		p.files(settings, "<settings><servers>kept</servers></settings>")
		p.inside("--use java", "ln -sf ~/.m2/settings.xml "+copied)
		p.inside("--use java", "test ! -L "+copied+`; rm -r "$MAVEN_USER_HOME"; ln -s ~/.m2 "$MAVEN_USER_HOME"`)
		p.want(p.outside("$CORDONC run --use java -- true 2>&1 || cat "+settings), "lies behind one", "kept")
		p.outside("$CORDONC cache remove .")
		p.inside("--use java", "test -f "+copied)

		// Outside a cache nothing is replaced, and nothing is made that the command could not make.
		p.files("own", "kept", "p.hcl", `read_write = [for name in ["own", "a/new", "shut/new"] : ensure_dir(".", name, "made")]
			deny_write = ["shut"]`)
		p.want(p.outside("$CORDONC run p.hcl -- cat own a/new; test ! -e shut"), "keptmade")
	})
}
