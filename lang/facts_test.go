package lang

import (
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
)

func TestToolsAreNeverFoundThroughTheProject(t *testing.T) {
	machine := []string{
		"/home/me/.ssh/id", "/home/me/app/.git/", "/home/me/app/sub/", "/home/me/.local/share/keys/key", "/home/me/.local/lib/python3.1/",
		"/opt/py/bin/python3.1", "/opt/py/bin/python3 -> python3.1", "/opt/py/lib/python3.1/", "/opt/py/etc/token",
	}
	for name, c := range map[string]struct {
		env, files, want string
	}{
		"an installation":           {"PATH=/opt/py/bin", "", "/opt/py/bin /opt/py/lib /opt/py/bin/python3"},
		"a venv elsewhere":          {"PATH=/v/bin VIRTUAL_ENV=/v", "/v/bin/python3 -> /opt/py/bin/python3", "/opt/py/bin /opt/py/lib /v/bin/python3 /v"},
		"a program on its own":      {"PATH=/home/me/bin", "/home/me/bin/uv", "/home/me/bin/uv"},
		"the project's venv":        {"PATH=/home/me/app/v/bin VIRTUAL_ENV=/home/me/app/v", "/home/me/app/v/bin/python3 -> /opt/py/bin/python3", ""},
		"a link in its place":       {"PATH=/home/me/app/py/bin VIRTUAL_ENV=/home/me/app/py", "/home/me/app/py -> /opt/py", ""},
		"a link into the project":   {"PATH=/w/py/bin", "/w -> /home/me/app,/home/me/app/py -> /opt/py", ""},
		"a relative entry":          {"PATH=:.:../../../../opt/py/bin", "", ""},
		"a link to a key":           {"PATH=/other/bin VIRTUAL_ENV=/other/v", "/other/bin/python3 -> /home/me/.ssh/id,/other/v -> /home/me/.ssh", ""},
		"a key beside a landmark":   {"PATH=/other/bin", "/other/bin/python3 -> /home/me/.local/share/keys/key", ""},
		"a part that is a link":     {"PATH=/o/bin", "/o/bin/python3,/o/lib/python3/,/o/ssl -> /home/me/.ssh", "/o/bin /o/lib /o/bin/python3"},
		"the home directory itself": {"PYENV_ROOT=/home/me VIRTUAL_ENV=/home", "", ""},
	} {
		h := host.Host{OS: host.Linux, Local: true, Home: "/home/me", Cwd: "/home/me/app/sub", Env: map[string]string{}}
		h.Files = host.NewMemory(slices.Concat(machine, strings.FieldsFunc(c.files, func(r rune) bool { return r == ',' }))...)
		grants := func() (paths []string) {
			p, err := NewLoader(Options{Host: h}).Preset("python", diag.Range{})
			if err != nil {
				t.Fatal(err)
			}
			for _, grant := range p.Grants {
				paths = append(paths, grant.Path.Text)
			}
			return paths
		}
		usual := grants()
		for pair := range strings.FieldsSeq(c.env) {
			variable, text, _ := strings.Cut(pair, "=")
			h.Env[variable] = text
		}
		added := slices.DeleteFunc(grants(), func(path string) bool { return slices.Contains(usual, path) })
		if got := strings.Join(added, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
