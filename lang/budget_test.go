package lang

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// lines repeats a format, giving it a line's number and the next.
func lines(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i, i+1)
	}
	return text.String()
}

func modules(count int, format string) map[string]string {
	files := map[string]string{fmt.Sprintf("%d.hcl", count): `variable "x" { default = "" }`}
	for i := range count {
		files[fmt.Sprintf("%d.hcl", i)] = fmt.Sprintf(format, i+1)
	}
	return files
}

type oversized struct {
	name, want string
	files      map[string]string
}

// oversizedInputs returns inputs that would take unbounded time or memory, each with the limit that stops it.
func oversizedInputs() []oversized {
	const nesting, steps, number = "limit of 100 levels", "limit of 2000000 steps", "limit of 64 digits"
	r := strings.Repeat
	file := func(text string) map[string]string { return map[string]string{"0.hcl": text} }
	local := func(expr string) map[string]string { return file("locals {\n x = " + expr + "\n}") }
	long, loop := `"`+r("a", 100_000)+`"`, func(body string) string { return "[for a in range(999) : [for b in range(999) : " + body + "]]" }
	return []oversized{
		{"size", "limit of 1 MiB", file(r("#", 1<<20+1))},
		{"brackets", nesting, local(r("[", 200_000))},
		{"mismatched brackets", nesting, local(r("[)", 20_000))},
		{"blocks", nesting, file(r("group {\n", 101) + r("}\n", 101))},
		{"sum", nesting, local("(" + r("1+\n", 20_000) + "1)")},
		{"negations", nesting, local(r("!", 20_000) + "true")},
		{"conditionals", nesting, local(r("true ? 1 : ", 20_000) + "1")},
		{"splats", nesting, local("[]" + r("[*]", 20_000))},
		{"indexes", nesting, local("[]" + r("[x]", 20_000))},
		{"templates", nesting, local(r(`"${`, 20_000))},
		{"directives", nesting, local(`"` + r("%{if true}", 20_000) + `"`)},
		{"JSON", nesting, map[string]string{"0.hcl": `use "./a.json" {}`, "a.json": `{"read_only_paths": ` + r("[", 200_000)}},
		{"pieces of a string", "limit of 1 GiB", local(`"` + r("%a", 20_000) + `"`)},
		{"pieces between strings", "limit of 1 GiB", local(`"` + r(`%a${""}`, 20_000) + `"`)},
		{"namespaces", nesting, local(r("a::", 20_000) + "a()")},
		{"open comments", "never closed", file(r("/* ", 300_000))},
		{"nested values", nesting, file("locals {\nl0 = 1\n" + lines(200, "l%[2]d = [local.l%[1]d]") + "}")},
		{"chained locals", nesting, file("locals {\n" + lines(200, "l%d = local.l%d") + "}")},
		{"exponent", number, local(`"${1e100000000}x"`)},
		{"digits", number, local(r("9", 20_000))},
		{"exponent in a string", number, local(`"1e600000000" % 7`)},
		{"exponent in an index", number, local(`[1]["1e600000000"]`)},
		{"exponent in a format", number, local(`format("%d", "1e600000000")`)},
		{"exponent in an argument", number, local(`range("1e600000000")`)},
		{"squares", number, file("locals {\nl0 = 9\n" + lines(40, "l%[2]d = local.l%[1]d * local.l%[1]d") + "}")},
		{"loops", steps, local(r("[for x in [0,1,2,3,4,5,6,7,8,9] : ", 8) + "x" + r("]", 8))},
		{"filtered loops", steps, local(loop("a if a == 0.1"))},
		{"numbers to text", steps, local(loop(`format("%s%v", a, b)`))},
		{"fractions to text", steps, local(loop(`"x${(a + 1) / 7}"`))},
		{"failing loop", steps, local(loop(`upper({})`))},
		{"doubled strings", steps, file("locals {\nl0 = \"ab\"\n" + lines(60, `l%[2]d = "${local.l%[1]d}${local.l%[1]d}"`) + "}")},
		{"doubled lists", steps, file("locals {\nl0 = []\n" + lines(60, `l%[2]d = [local.l%[1]d, local.l%[1]d]`) + "}")},
		{"padding", steps, local(`format("%9999999999s", "x")`)},
		{"repeated verb", steps, local(`format("` + r("%[1]s", 2000) + `", ` + long + `)`)},
		{"rows", steps, local(`formatlist("%s%s", ` + long + `, range(999))`)},
		{"replace", steps, local(`replace(` + long + `, "", ` + long + `)`)},
		{"join", steps, local(`join(` + long + `, range(999))`)},
		{"entries", "limit of 100000 entries", file(`deny = split("", "` + r("a", 100_001) + `")`)},
		{"errors", "limit of 200 errors", file(lines(999, "a%d = %d"))},
		{"chain", "limit of 32", modules(33, `use "./%d.hcl" {}`)},
		{"diamond with arguments", steps, modules(30, `variable "x" { default = "" }
use "./%[1]d.hcl" { x = "${var.x}a" }
use "./%[1]d.hcl" { x = "${var.x}b" }`)},
	}
}

func TestOversizedInputIsRefused(t *testing.T) {
	for _, input := range oversizedInputs() {
		t.Run(input.name, func(t *testing.T) {
			if _, err := NewLoader(inMemory(input.files)).File("0.hcl"); err == nil || !strings.Contains(err.Error(), input.want) {
				t.Errorf("want %q, got %.300v", input.want, err)
			}
		})
	}
}

func TestLargeInputWithinTheLimitsLoads(t *testing.T) {
	list := "[" + lines(10_000, `"/p/%d/%d",`) + "]"
	for name, files := range map[string]map[string]string{
		"diamond":     modules(32, "use \"./%[1]d.hcl\" {}\nuse \"./%[1]d.hcl\" {}\nread_only = [\"/%[1]d\"]"),
		"functions":   {"0.hcl": "read_only = true ? sort(distinct(compact(optional(" + list + ")))) : []"},
		"index loop":  {"0.hcl": "locals {\nl = " + list + "\n}\ndeny = [for i, _ in local.l : local.l[i]]"},
		"blocks":      {"0.hcl": lines(2000, `program "p%d" { read_only = ["/%d"] }`)},
		"nesting":     {"0.hcl": strings.Repeat("group {\n", 100) + strings.Repeat("}\n", 100)},
		"many values": {"0.hcl": "env = {\n" + lines(500, `"A%d": -1 + [%d][0]`) + "}"},
	} {
		if _, err := NewLoader(inMemory(files)).File("0.hcl"); err != nil {
			t.Errorf("%s: %.300v", name, err)
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, input := range oversizedInputs() {
		b.Run(input.name, func(b *testing.B) {
			for b.Loop() {
				_, _ = NewLoader(inMemory(input.files)).File("0.hcl")
			}
		})
	}
}

func BenchmarkEntries(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		text := "read_only = [" + lines(count, `"/p/%d/%d",`) + "]"
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				if _, err := loadText("policy.hcl", text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// FuzzLoad demands that any input is refused with a place, or prints to a file that loads again.
func FuzzLoad(f *testing.F) {
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		text, _ := os.ReadFile(name)
		first := txtar.Parse(text).Files[0]
		f.Add(string(first.Data), policyfile.Cordon.Reads(first.Name))
	}
	f.Add("\f\f\xe5\xc6"+strings.Repeat("\x9e", 200), false)
	f.Fuzz(func(t *testing.T, text string, isJSON bool) {
		p, err := loadText(map[bool]string{false: "policy.hcl", true: "policy.json"}[isJSON], text)
		if problems, invalid := errors.AsType[diag.List](err); invalid {
			if shown := problems.Error(); problems[0].At.File == nil || strings.Contains(shown, "panic in function") {
				t.Fatal(shown)
			}
			return
		}
		printed, err := Print(p)
		if err == nil {
			_, err = loadText("printed.hcl", string(printed))
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, printed)
		}
	})
}
