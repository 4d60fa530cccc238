package main

import "testing"

func TestScriptKeepsCarvedPathsUnderAMount(t *testing.T) {
	for name, c := range map[string]struct {
		// carves makes the directory dir read-only, and prepare changes the tree before the build.
		carves, dir, prepare string
		builds               []string
	}{
		"plain":              {`read_only = ["src/kept"]`, "kept", "true", []string{"", " --portable"}},
		"mounted on itself":  {"mount \"src/kept\" {\n from = \"src/kept\"\n}", "kept", "true", []string{" --portable"}},
		"decomposed on disk": {"read_only = [\"src/caf\u00e9\"]", "cafe\u0301", "true", []string{" --portable"}},
		"covered link":       {`read_only = ["src/kept"]`, "kept", "ln -s ../src/open view/kept", []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			p := callersProject(t)
			p.files("policy.hcl", c.carves+`
				read_write = [".", "src/`+c.dir+`/inner"]
				mount "view" {
				  from     = "src"
				  writable = true
				}`, "src/open", "", "src/"+c.dir+"/file", "", "src/"+c.dir+"/inner/file", "", "view/covered", "")
			p.outside(c.prepare)
			for _, flags := range c.builds {
				p.quietly("build policy.hcl --target bwrap -o sandbox.sh" + flags)
				got := p.outside(`./sandbox.sh sh -c 'for f in view/open view/*/file view/*/inner/file; do (: >>$f) 2>/dev/null && echo $f; done; true'`)
				if want := "view/open\nview/" + c.dir + "/inner/file"; got != want {
					t.Errorf("built with %q, the command can write %q, want %q", flags, got, want)
				}
			}
		})
	}
}
