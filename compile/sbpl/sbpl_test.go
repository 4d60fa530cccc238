package sbpl_test

import (
	"strings"
	"testing"

	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func TestSystemLinksAreResolved(t *testing.T) {
	p := policy.New().ReadWrite("/tmp/w", ".").ReadOnly("/etc", "/var/log", "docs").DenyExcept([]string{"/etc/ssh", "**/.env*"}, []string{"**/.env.example"}).DenyWriting(".git/hooks")
	r, _ := policy.Resolve(p, host.Reference(host.Darwin, host.ARM64), policy.ResolveOptions{})
	profile, problems := sbpl.Compile(r)
	text, err := profile.For(sbpl.Launch{Scratch: "/private/var/folders/x"})
	t.Log(text, problems, err)
	if !strings.Contains(text, `(subpath "/private/etc/ssh")`) {
		t.Error(text)
	}
}
