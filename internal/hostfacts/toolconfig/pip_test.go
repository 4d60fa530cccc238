package toolconfig

import (
	"testing"

	"github.com/cordonc/cordonc/host"
)

func TestOnlyAPipThatKnowsTheSettingAvoidsTheTrustService(t *testing.T) {
	const brewed, own = "/opt/homebrew/lib/python3.13/site-packages/pip-", "/project/.venv/lib/python3.9/site-packages/pip-"
	for _, c := range []struct {
		os    host.OS
		files []string
		want  string
	}{
		{host.Darwin, []string{brewed + "24.2.dist-info/"}, "legacy-certs"},
		{host.Darwin, []string{brewed + "24.1.2.dist-info/"}, ""},
		{host.Darwin, []string{brewed + "25.0.dist-info/", own + "21.2.4.dist-info/"}, ""},
		{host.Darwin, []string{own + "25.0.dist-info/"}, "legacy-certs"},
		{host.Darwin, nil, ""},
		{host.Linux, []string{brewed + "25.0.dist-info/"}, ""},
	} {
		m := Machine{Host: host.Host{OS: c.os, Home: "/Users/ada", Files: host.NewMemory(c.files...)}, ProjectDirs: []string{"/project"}}
		m.Follow = func(string) (string, host.Kind) { return "", host.Missing }
		m.Program = func(string) (string, string) {
			return "/opt/homebrew/bin/python3", "/opt/homebrew/Cellar/python@3.13/3.13.1/bin/python3"
		}
		if got := Tools["pip"].Read(m).Env["PIP_USE_DEPRECATED"]; got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.os, c.files, got, c.want)
		}
	}
}
