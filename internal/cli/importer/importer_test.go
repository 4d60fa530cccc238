package importer

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policyfile"
)

func convert(format Format, saved string) (Result, error) {
	file, problems := policyfile.Decode("original", []byte(saved))
	if problems != nil {
		return Result{}, problems
	}
	return Import(format, file, host.Host{Home: "/home/user", Cwd: "/home/user/project"}, func([]byte) (diag.List, error) { return nil, nil })
}

var conversions = []struct {
	format               Format
	original, has, lacks string
	weaker               bool
}{
	{Bwrap, `["bwrap", "--ro-bind", "/a %{b}", "/a %{b}", "--unshare-net", "sh"]`, `read_only = ["/a %%{b}"]`, "allow_network", false},
	{Bwrap, `bwrap --bind ~/a ~/a --tmpfs /home sh`, `tmpfs = ["/home"]`, "read_write", false},
	{Bwrap, `bwrap --bind "$PWD" "$PWD" --tmpfs /tmp sh`, "if $PWD lies in /tmp", "", false},
	{Bwrap, `bwrap --bind ~/a ~/a --ro-bind "$1" "$1" sh`, "if ~/a lies in $1", "", false},
	{Bwrap, "bwrap --tmpfs /a \\\n `# why` \\\n --unshare-net sh", `tmpfs = ["/a"]`, "allow_network", false},
	{Bwrap, `d="$1"; bwrap --bind "$d" /work "$@"`, "from = var.argument_1", "argument_list", false},
	{Bwrap, `bwrap --ro-bind $SDK/bin /sdk sh`, `"${env("SDK", "/unset-SDK")}/bin"`, "", false},
	{Bwrap, `bwrap --setenv A "$B:c" sh`, `"${env("B", "")}:c"`, "", false},
	{Bwrap, `export TOKEN=hunter2; SECRET=hunter2 bwrap --dev /dev sh`, "TOKEN looks like a secret", "hunter2", false},
	{Bwrap, `bwrap --setenv A "\$$HOME" sh`, `"${"$"}${path.home}"`, "", false},
	{Bwrap, `bwrap --setenv A "x \"$HOME" sh`, `"x \"${path.home}"`, "", false},
	{Bwrap, `bwrap --clearenv --setenv DB_PASSWORD hunter2 --hostname x sh`, `pass_env = ["DB_PASSWORD"]`, "hunter2", false},
	{Bwrap, `bwrap --setenv API_KEY "${API_KEY:-hunter2}" sh`, "looks like a secret", "hunter2", false},
	{Bwrap, "bwrap --bind-data 3 '/a\nread_write = [\"/\"]' sh", "is not there", "\nread_write", false},
	{Bwrap, `O="--ro-bind /a /a"; bwrap $O sh`, `read_only = ["/a"]`, "", false},
	{Bwrap, `bwrap $EXTRA --ro-bind /a /a sh`, "$EXTRA may contain options", "", true},
	{Bwrap, `a=(--ro-bind /a /a); [ -n "$X" ] && a+=(--unshare-net); bwrap "${a[@]}" sh`, `read_only = ["/a"]`, "", true},
	{Bwrap, `a=(); if x; then a+=(--unshare-net); fi; bwrap --ro-bind /a /a "${a[@]}" sh`, "RESTRICTION LOST", "", true},
	{Bwrap, `bwrap --ro-bind /a /a $(more) sh`, "RESTRICTION LOST", "", true},
	{Bwrap, `D=/opt; for D in /a /b; do :; done; bwrap --bind $D $D sh`, "var.script_D", "/opt", false},
	{Bwrap, `read -r D; bwrap --bind $D $D sh`, "var.script_D", "env(", false},
	{Bwrap, `D=/opt; if x; then unset D; fi; bwrap --bind $D/a /a sh`, "var.script_D", "/opt", false},
	{Bwrap, `D=/opt; D=/srv & bwrap --bind $D $D sh`, "var.script_D", "/srv", false},
	{Bwrap, `D=/opt; bwrap --bind $D $D sh; D=/srv`, `read_write = ["/opt"]`, "/srv", false},
	{Bwrap, `a=(--tmpfs /a); readarray -t a < f; bwrap "${a[@]}" sh`, "RESTRICTION LOST", "", true},
	{Bwrap, `a=(--tmpfs /a); f() { bwrap "${a[@]}" sh; }; a+=(--unshare-net); f`, "RESTRICTION LOST", "", true},
	{Bwrap, `f() { bwrap --tmpfs /a "$@"; }; f --unshare-net sh`, "the function f", "", true},
	{Bwrap, `f() { bwrap --tmpfs /a "$@"; }; f ls --all`, `tmpfs = ["/a"]`, "", false},
	{Bwrap, `f() { bwrap --tmpfs /a sh; }; unset A; f`, `unset_env = ["A"]`, "", false},
	{Bwrap, `export -n A; bwrap --tmpfs /a sh`, `unset_env = ["A"]`, "", false},
	{Bwrap, `export A=1; A=2; declare -x B=3; bwrap --tmpfs /a sh`, `A = "2"`, `"1"`, false},
	{Bwrap, `timeout 5 bwrap --tmpfs /a sh`, "timeout is left out", "", true},
	{Bwrap, `bwrap --tmpfs /a sh --bind / /`, `tmpfs = ["/a"]`, "read_write", false},
	{SRT, `{"network": {"allowedDomains": ["a.org", "b.org:22"], "deniedDomains": ["*:22"]}}`, `["a.org:80", "a.org:443"]`, "b.org", false},
	{SRT, `{"network": {"httpProxyPort": 8080}}`, "httpProxyPort is left out", "", true},
	{SRT, `{"filesystem": {"denyRead": ["~/.ssh"], "allowRead": ["~", "."]}}`, `deny = ["~/.ssh"]`, "deny_except", false},
	{SRT, `{"filesystem": {"allowWrite": ["src/*.c"]}}`, "not made writable", "src/", false},
	{SRT, `{"permissions": {"deny": ["Read(.env)", "Read(//etc/a)", "Read(/b/**)"]}}`, `["${path.cwd}/**/.env", "/etc/a", "${path.cwd}/b"]`, "", false},
	{SRT, `{"permissions": {"allow": ["Edit(~/a/**)", "WebFetch(domain:a.org)"]}}`, `path.cwd, optional("~/a")`, "", false},
}

func TestConversions(t *testing.T) {
	for _, c := range conversions {
		result, err := convert(c.format, c.original)
		if err != nil {
			t.Errorf("%s: %v", c.original, err)
			continue
		}
		shown := string(result.Text) + result.Warnings.Text(false)
		if !strings.Contains(strings.Join(strings.Fields(string(result.Text)), " "), c.has) || result.Weaker != c.weaker ||
			c.lacks != "" && strings.Contains(string(result.Text), c.lacks) || strings.Contains(shown, "hunter2") {
			t.Errorf("%s: want %q without %q, weaker %v; got weaker %v:\n%s", c.original, c.has, c.lacks, c.weaker, result.Weaker, shown)
		}
	}
}

func TestRefusals(t *testing.T) {
	for original, want := range map[string]string{
		`bwrap --ro-bnd /a /a sh`:             `1:7: error: unknown option "--ro-bnd"`,
		`bwrap --bind /a`:                     "takes 2 arguments",
		`bwrap --bind "/a`:                    "not a shell script",
		`ls`:                                  "no command here starts bwrap",
		"bwrap a b\nbwrap c d":                "2:1: error: the script starts bwrap more than once",
		`["--tmpfs", 1]`:                      "must be a string",
		`{"network": [], "network": {}}`:      "set twice",
		`{"filesystem": {"denyRead": "~"}}`:   "denyRead must be a list",
		`{"sandbox": {"network": {"x": []}}}`: `unknown key "x"`,

		"bwrap --tmpfs /a \\\n # why\n --unshare-net sh":       "3:2: error: the shell takes this option",
		"bwrap --tmpfs /a \\ \n --unshare-net sh":              "2:2: error: the shell takes this option",
		"a=xx\n" + strings.Repeat("a=$a$a\n", 60) + "bwrap $a": "limit of 1 MiB",
	} {
		format := Bwrap
		if original[0] == '{' {
			format = SRT
		}
		if _, err := convert(format, original); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", original, err, want)
		}
	}
}

func TestEncodingsGiveTheSamePolicy(t *testing.T) {
	for format, clean := range map[Format]string{Bwrap: "bwrap \\\n --tmpfs /é \\\n sh\n", SRT: "{\n\"filesystem\": {\"denyRead\": [\"/é\"]}\n}\n"} {
		want, _ := convert(format, clean)
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, saved := range []string{"\ufeff" + clean, crlf, wide} {
			if got, err := convert(format, saved); err != nil || !bytes.Equal(got.Text, want.Text) {
				t.Errorf("%q: %v\n%s", saved, err, got.Text)
			}
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, c := range conversions {
		f.Add(c.original)
	}
	f.Fuzz(func(t *testing.T, original string) {
		for _, format := range []Format{SRT, Bwrap} {
			result, err := convert(format, original)
			if err != nil {
				continue
			}
			file := &diag.File{Name: "policy.hcl", Text: result.Text}
			if _, problems := policyfile.Parse(file); problems != nil || newSymbols([]byte(original)).occurIn(string(result.Text)) {
				t.Fatalf("%v\n%s", problems, result.Text)
			}
		}
	})
}
