package sbpl_test

import (
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv/seatbelt"
	"github.com/cordonc/cordonc/policy"
)

// FuzzQuoting puts any text in a string, a regular expression and a comment. It is refused, or it stays text.
func FuzzQuoting(f *testing.F) {
	for _, seed := range []string{`a"))(allow default)((`, `back\`, "x\n(allow default)", "(a|b)+.^", "日本語", "; #|", "\u0340", "\u04f9\u0331"} {
		f.Add(seed)
	}
	h := host.Reference(host.Darwin, host.ARM64)
	f.Fuzz(func(t *testing.T, text string) {
		// A regular expression holds a name composed and decomposed, and in no third spelling.
		name := norm.NFD.String("n" + strings.NewReplacer("/", "", "*", "").Replace(text))
		p := policy.New().ReadOnly("/granted/" + name).Deny("/granted/" + name + "/*" + name)
		p.Grants[0].Path.At = diag.Label(text, "")
		r, problems := policy.Resolve(p, h, policy.ResolveOptions{})
		if problems.Reaches(diag.Error) {
			return
		}
		profile, problems := sbpl.Compile(r)
		if problems.Reaches(diag.Error) {
			return
		}
		parsed, err := seatbelt.Parse(profile.String())
		if err != nil {
			t.Fatalf("%v\n%s", err, profile)
		}
		for path, want := range map[string]bool{"/granted/" + name + "/-": true, "/granted/" + name + "/-" + name: false, "/granted/other": false} {
			if parsed.Allows(seatbelt.Request{Operation: "file-read-data", Path: path, Vnode: "REGULAR-FILE"}) != want {
				t.Errorf("reading %q is not %v under:\n%s", path, want, profile)
			}
		}
	})
}
