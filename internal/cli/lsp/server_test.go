package lsp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/base/lists"
)

func TestDiagnostics(t *testing.T) {
	c := newClient(t, nil)
	for text, wanted := range map[string]string{
		`read_wrte = []`:                                        "<read_wrte> : unknown attribute",
		`read_write = ["/srv/é😀", "~"]`:                         `<"~"> writable-home`,
		"\uFEFFread_write = [\"/srv/😀\", \"~\"]\r\n":            `<"~"> writable-home`,
		"# 😀\r\n\r\nread_write = [\"/srv/e\u0301\", \"~\"]\r\n": `<"~"> writable-home`,
		"deny = [\n":                           "missing expression",
		`use "nod" {}`:                         `<"nod"> : there is no preset`,
		strings.Repeat("# padding\n", 110_000): "larger than the limit",
	} {
		c.set("policy.hcl", text)
		expect(t, text[:min(len(text), 60)], c.diagnostics("policy.hcl"), wanted)
	}
	c.set("policy.hcl", `read_only = ["/srv"]`)
	expect(t, "mended", c.diagnostics("policy.hcl"), "!<")
}

func TestModuleEditsReachTheirUsers(t *testing.T) {
	c := newClient(t, map[string]string{"mid.hcl": `use "./base.hcl" { dir = "/srv/a" }`, "base.hcl": "variable \"dir\" {}\nread_write = [var.dir]\n"})
	c.set("policy.hcl", "read_only = [\"/srv/b\"]\nuse \"./mid.hcl\" {}\n")
	// On its own, the module would start outside its grants.
	c.set("base.hcl", "variable \"dir\" {}\nread_write = [var.dir]\nworking_dir = \"/srv/b\"\n")
	expect(t, "at first", c.diagnostics("policy.hcl")+c.diagnostics("base.hcl"), "!<")
	c.set("base.hcl", "variable \"dir\" {}\nread_write = [var.dir, \"~\"]\n")
	expect(t, "policy", c.diagnostics("policy.hcl"), "<./mid.hcl> writable-home: base.hcl:2")
	expect(t, "module", c.diagnostics("base.hcl"), `<"~"> writable-home`)
	c.to.notify("textDocument/didClose", map[string]any{"textDocument": map[string]any{"uri": c.uri("base.hcl")}})
	expect(t, "closed unsaved", c.diagnostics("policy.hcl")+c.diagnostics("base.hcl"), "!<")
}

func TestOtherFilesAreLeftAlone(t *testing.T) {
	c := newClient(t, nil)
	for name, text := range map[string]string{
		".cordonc.hcl":    "levels = { writable-home = \"off\" }\ndeny = 1\n",
		"policy.hcl":      `path "secret/*" { capabilities = ["read"] }`,
		"docker-bake.hcl": "variable \"TAG\" {}\ngroup \"default\" { targets = [] }\n",
		"terragrunt.hcl":  "locals {}\ninputs = {}\n",
		"notes.txt":       "read_only = 1",
	} {
		c.set(name, text)
		expect(t, name, c.diagnostics(name), "!<")
	}
	var items []completionItem
	if c.ask("completion", "terragrunt.hcl", "inputs = {}\n‸", &items); len(items) > 0 {
		t.Errorf("another tool's file gets %v", items)
	}
	c.ask("completion", "new.hcl", "re‸", &items)
	expect(t, "a new file", fmt.Sprint(items), "read_only")
	c.set("other.hcl", "read_only = 1")
	expect(t, "a policy by its text", c.diagnostics("other.hcl"), "<1>")
}

func TestSettingsApply(t *testing.T) {
	c := newClient(t, map[string]string{".cordonc.hcl": `required = ["writable-home"]`})
	var actions []codeAction
	c.ask("codeAction", "policy.hcl", `read_write = ["~‸"]`, &actions)
	expect(t, "required", fmt.Sprint(actions), "!Ignore writable-home")
	must(t, os.WriteFile(filepath.Join(c.dir, ".cordonc.hcl"), []byte("levls = {}"), 0o644))
	expect(t, "broken", c.diagnostics("policy.hcl"), ".cordonc.hcl:1", "levls")
}

func TestAPauseCorrectsAQuickAnswer(t *testing.T) {
	c := newClient(t, nil)
	const accepted = "accept_gaps = [\"sbpl:tmpfs-on-host\"]\n"
	c.set("policy.hcl", accepted+`tmpfs = ["/srv/t"]`)
	expect(t, "needed", c.diagnostics("policy.hcl"), "!unused")
	for c.set("policy.hcl", accepted); !strings.Contains(fmt.Sprint(c.shown[c.uri("policy.hcl")]), "unused"); {
		c.next()
	}
}

func TestNoSecretIsQuoted(t *testing.T) {
	c := newClient(t, map[string]string{"token": "hunter2hunter2 = 1\nvariable \"hunter2\" { default = 1 }\n", "base.hcl": `variable "key" { default = "hunter2" }`})
	must(t, os.Symlink("token", filepath.Join(c.dir, "planted.hcl")))
	t.Setenv("API_TOKEN", "hunter2hunter2")
	for _, ask := range [][3]string{
		{"completion", `use "./planted.hcl" { ‸ }`, "[]"},
		{"hover", `use "./planted‸.hcl" {}`, "nil"},
		{"hover", `use "./base‸.hcl" {}`, "key"},
		{"hover", `read_only = ["/s‸rv/${env("API_TOKEN")}"]`, "/srv/${API_TOKEN}"},
		{"codeAction", `deny = ["/s‸rv/${env("API_TOKEN")}"]`, ""},
	} {
		var result any
		c.ask(ask[0], "policy.hcl", ask[1], &result)
		expect(t, ask[1], fmt.Sprint(result)+c.diagnostics("policy.hcl"), ask[2], "!hunter2")
	}
}

func TestCompletion(t *testing.T) {
	c := newClient(t, map[string]string{"base.hcl": `variable "cache" {}`})
	for text, wanted := range map[string]string{
		"‸":                               "read_only limits use !wall_time",
		"deny = []\nre‸":                  "read_only !deny",
		"deny = [\"a\",\nlimits {\n  me‸": "memory !read_only",
		"deny = [\"a\nsyscalls {\n  deny = [\"‸":   "ptrace @system-service",
		"platform \"linux\" {\n  ask {\n  }\n‸\n}": "tmpfs !within",
		"syscalls {\n  call \"‸":                   "socket",
		"syscalls {\n call \"a\" {\n arg { ‸":      "index mask",
		"syscalls { default = \"‸\" }":             "kill !ptrace",
		"code \"javascript\" { ‸ }":                "quota rate !sets",
		`use "‸`:                                   "git node",
		`use "git" { ‸ }`:                          "git_write !read_only",
		`use "./base.hcl" { ‸ }`:                   "cache",
		`accept_gaps = ["‸"]`:                      "late-match run:late-match sbpl:tmpfs-on-host",
		`read_only = [opt‸`:                        "optional cache_dir !read_only",
		"deny = [\"${var.‸\nvariable \"a\" {}\n":   "a",
		"deny = local.‸\nlocals {\n  b = 1\n}\n":   "b",
		"env = {\n  A = 1\n}\n‸":                   "deny !env",
		"# re‸":                                    "!read_only",
		`deny = ["re‸"]`:                           "!read_only !replace",
	} {
		var items []completionItem
		c.ask("completion", "policy.hcl", text, &items)
		labels := "<" + strings.Join(lists.Map(items, func(item completionItem) string { return item.Label }), "><") + ">"
		for label := range strings.FieldsSeq(wanted) {
			expect(t, text, labels, strings.Replace("<"+label+">", "<!", "!<", 1))
		}
	}
	var items []completionItem
	c.ask("completion", "policy.hcl", `/* 😀 */ accept_gaps = ["run:l‸at]`, &items)
	expect(t, "edit", applied(c.texts["policy.hcl"], items[0].TextEdit), `/* 😀 */ accept_gaps = ["`+items[0].Label+"]")
}

func TestHover(t *testing.T) {
	c := newClient(t, nil)
	for text, wanted := range map[string][]string{
		`‸read_only = []`:                   {"readable and executable"},
		`syscalls { de‸ny = [] }`:           {"@groups", "!whatever is granted"},
		`read_only = ensure_‸dir("/a")`:     {"ensure_dir(path)", "ensure_dir(path, name, text)"},
		`use "g‸it" {}`:                     {"repository", "`git_write`, by default `true`"},
		`accept_gaps = ["late‸-match"]`:     {"Risk"},
		`read_only = [optional("./‸none")]`: {"missing here"},
		`read_only = [optional("‸.")]`:      {"read: **allow**", "!missing"},
		`read_only = [optional("‸~")]`:      {"read: **allow**", "!missing"},
		`env = { for‸mat = "a" }`:           {"!printf"},
		"read_write = [\"/srv/😀\", ensure_dir(\"/srv/a‸\")]\ndeny_write = [\"/srv/a\"]\n": {"`/srv/a`", "read: **allow**", "policy.hcl:1", "write: **deny**", "policy.hcl:2"},
		`program "x" { read_write = ["./‸out"] }`:                                         {c.dir + "/out", "write: **allow**"},
		`platform "darwin" { read_only = ["/srv/‸a"] }`:                                   {"read: **allow**", "write: **deny**"},
	} {
		var h hover
		c.ask("hover", "policy.hcl", text, &h)
		expect(t, text, h.Contents.Value, wanted...)
	}
}

func TestDefinition(t *testing.T) {
	c := newClient(t, map[string]string{"base.hcl": "\uFEFF# é\r\nvariable \"cache\" {}\r\n"})
	for text, wanted := range map[string]string{
		`use "./ba‸se.hcl" {}`:                       "base.hcl 0 ",
		`use "./base.hcl" { ca‸che = 1 }`:            "base.hcl 1 cache",
		`use "git" { git_‸write = false }`:           "git_write",
		`use ‸"git" {}`:                              "git.hcl 0 ",
		"deny = [v‸ar.a]\nvariable \"a\" {}\n":       "policy.hcl 1 a",
		"deny = [local.b‸\nlocals { /*😀*/ b = 1 }\n": "policy.hcl 1 b",
	} {
		var found location
		c.ask("definition", "policy.hcl", text, &found)
		target := c.texts["policy.hcl"]
		if found.URI != c.uri("policy.hcl") {
			saved, err := os.ReadFile(found.URI.path())
			must(t, err)
			target = string(saved)
		}
		name := target[offsetIn(target, found.Range.Start):offsetIn(target, found.Range.End)]
		if got := fmt.Sprintf("%s %d %s", found.URI, found.Range.Start.Line, name); !strings.HasSuffix(got, wanted) {
			t.Errorf("%q leads to %q, not %q", text, got, wanted)
		}
	}
}

func TestFormatting(t *testing.T) {
	c := newClient(t, nil)
	for text, wanted := range map[string]string{
		"\uFEFFdeny=[\"😀\"]\r\ntmpfs=[]\r\n# end\r\n": "\uFEFFdeny  = [\"😀\"]\r\ntmpfs = []\r\n# end\r\n",
		"deny = []\n\n\n": "deny = []\n",
		"deny = []":       "deny = []\n",
		"deny=[":          "deny=[",
	} {
		var edits []textEdit
		if c.ask("formatting", "policy.hcl", text, &edits); applied(text, edits...) != wanted {
			t.Errorf("%q becomes %q", text, applied(text, edits...))
		}
	}
}

func TestCodeActions(t *testing.T) {
	c := newClient(t, nil)
	const gap, tmpfs = "Accept the gap sbpl:tmpfs-on-host", "tmpfs = [\"/srv/‸t\"]\n"
	for _, test := range []struct{ text, title, wanted string }{
		{`read_only = ["/srv/é", "/srv/é/‸a"]`, "Remove", "read_only = [\"/srv/é\"]\n"},
		{"read_write = [\r\n  \"~‸\",\r\n]\r\n", "Ignore writable-home", "[\r\n  # cordonc:ignore writable-home REASON\r\n  \"~\""},
		{tmpfs, gap, "\n\naccept_gaps = [\"sbpl:tmpfs-on-host\"]\n"},
		{"program \"a\" {\n" + tmpfs + "}", gap, "}\n\naccept_gaps = ["},
		{tmpfs + `accept_gaps = []`, gap, `= ["sbpl:tmpfs-on-host"]`},
		{tmpfs + `accept_gaps = null`, gap, `= ["sbpl:tmpfs-on-host"]`},
		{tmpfs + `accept_gaps = ["late-match"]`, gap, `["late-match", "sbpl:tmpfs-on-host"]`},
		{tmpfs + "accept_gaps = [\n  \"late-match\" # why\n]", gap, "[\n  \"sbpl:tmpfs-on-host\",\n  \"late-match\" # why\n]"},
		{tmpfs + `accept_gaps = compact([])`, gap, `concat(compact([]), ["sbpl:tmpfs-on-host"])`},
	} {
		var actions, after []codeAction
		c.ask("codeAction", "policy.hcl", test.text, &actions)
		changed := ""
		for _, action := range actions {
			if strings.HasPrefix(action.Title, test.title) {
				changed = applied(c.texts["policy.hcl"], action.Edit.Changes[c.uri("policy.hcl")]...)
			}
		}
		expect(t, test.text, changed, test.wanted)
		c.ask("codeAction", "policy.hcl", "‸"+changed, &after)
		expect(t, changed, fmt.Sprint(after)+c.diagnostics("policy.hcl"), "!"+test.title, "!> writable-home", "!> :")
	}
}

func TestBadMessages(t *testing.T) {
	c := newClient(t, nil)
	for body, wanted := range map[string]errorCode{
		`{"id":`:                                 parseError,
		``:                                       parseError,
		`[1]`:                                    invalidRequest,
		`{"id":1,"method":7}`:                    invalidRequest,
		`{"id":"a","method":"what"}`:             methodNotFound,
		`{"id":1,"method":"textDocument/hover"}`: invalidParams,
		`{"id":1,"method":"textDocument/hover","params":{"position":"x"}}`: invalidParams,
	} {
		fmt.Fprintf(c.to.out, "content-length: %d\r\n\r\n%s", len(body), body)
		if m := c.reply(); m.Error == nil || m.Error.Code != wanted {
			t.Errorf("%s gets %+v", body, m)
		}
	}
}

// TestAnyEditAndPosition relies on the client, which fails on an internal error.
func TestAnyEditAndPosition(t *testing.T) {
	c, random := newClient(t, nil), rand.New(rand.NewPCG(1, 2))
	pieces := []string{"use ", `"`, "git", "{", "}", "[", "]", "(", "\n", "\r\n", "deny", " = ", "var.", "${", "😀", "#", "<<E\n", "E\n", "\uFEFF", "variable ", "accept_gaps", `tmpfs = ["/t"]`}
	somewhere := func() position { return position{random.IntN(6) - 1, random.IntN(14) - 1} }
	doc := map[string]any{"uri": c.uri("policy.hcl")}
	for i := range 600 {
		if i%20 == 0 {
			c.set("policy.hcl", "deny = []\n")
		}
		change := map[string]any{"range": textRange{somewhere(), somewhere()}, "text": pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]}
		c.to.notify("textDocument/didChange", map[string]any{"textDocument": doc, "contentChanges": []any{change}})
		for _, method := range []string{"completion", "hover", "definition", "formatting", "codeAction"} {
			c.call("textDocument/"+method, map[string]any{"textDocument": doc, "position": somewhere(), "range": textRange{somewhere(), somewhere()}}, new(any))
		}
	}
}

func TestStaleEditsAreDropped(t *testing.T) {
	var out bytes.Buffer
	s := &server{sender: sender{out: &out}, ctx: t.Context(), log: &out, documents: map[documentURI]*document{}}
	uri := uriOf(filepath.Join(t.TempDir(), "policy.hcl"))
	s.add(uri)
	s.forgetDisk()
	// The next edit arrives during the check.
	if s.checkAndPublish(func() bool { return s.documents[uri].checked != nil }); out.Len() > 0 || !s.unpublished {
		t.Fatalf("published %s", &out)
	}
	s.checkAndPublish(func() bool { return false })
	if m := receive(t, bufio.NewReader(&out)); m.Params.URI != uri {
		t.Errorf("published %+v", m)
	}
}

func TestExit(t *testing.T) {
	for methods, wanted := range map[string]error{"initialize shutdown exit": nil, "initialize exit": ErrNoShutdown, "initialize": nil} {
		var in, out bytes.Buffer
		for method := range strings.FieldsSeq(methods) {
			(&sender{out: &in}).send(map[string]any{"id": 1, "method": method})
		}
		if err := Serve(t.Context(), &in, &out, &out, ""); !errors.Is(err, wanted) {
			t.Errorf("%s: %v", methods, err)
		}
	}
}
