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

// caches returns the status and project of each cache, with the bench's directory left out.
func (p project) caches() (summary string, all []projectcache.Cache) {
	p.Helper()
	var list struct{ Caches []projectcache.Cache }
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
