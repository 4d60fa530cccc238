package main

import (
	"strings"
	"testing"
)

// The home has no ~/.cache, ~/.local or ~/.config, so the commands make them.
func TestLearnInANewHome(t *testing.T) {
	eachProject(t, []string{"go"}, func(p project) {
		p.write("project/go.mod", "module example.org/m\n")
		// With no imports and no main, the standard library need not be compiled.
		p.write("project/m.go", "package m\n")
		p.write("project/work.sh", "go build -o m.a .; mkdir -p ~/.local/share/tool; date >~/.local/share/tool/state\n")
		p.env = append(p.env, "CORDONC="+p.path("cordonc"))
		text := p.outside("rm -rf ~/.cache ~/.config ~/.local; $CORDONC learn -o policy.hcl -- sh -e work.sh; $CORDONC lint --fail-on note policy.hcl; cat policy.hcl")
		if !strings.Contains(text, `use "go" {}`) || !strings.Contains(text, `ensure_dir("~/.local/share/tool")`) || strings.Count(text, `"~`) != 1 {
			p.Errorf("want the go preset, and only the tool's directory of the home:\n%s", text)
		}
		p.outside("rm m.a; echo 'var V int' >>m.go")
		p.inside("policy.hcl", ". ./work.sh; test -s m.a; ! test -e ~/.ssh/id")
	})
}

func TestReportedLinesWorkForEachUser(t *testing.T) {
	eachProject(t, nil, func(p project) {
		p.write("home/note", "dummy")
		p.env = append(p.env, "CORDONC="+p.path("cordonc"))
		p.outside(`$CORDONC run --report -- cat ~/note 2>&1 | sed -n '/ = /p' >lines.hcl`)
		if got := p.inside("lines.hcl", "cat ~/note"); got != "dummy" {
			p.Errorf("got %q under the reported lines", got)
		}
	})
}
