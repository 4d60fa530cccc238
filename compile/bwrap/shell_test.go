package bwrap

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/base/shquote"
	"github.com/cordonc/cordonc/internal/testenv"
)

// FuzzShellQuoting has a real shell read back what the script would say. The shell has no PATH and an empty directory.
func FuzzShellQuoting(f *testing.F) {
	for _, seed := range []string{"", "it's", "$(echo x) `echo y` ${z}", "a\nb\\", "~", "-n", "[a]?", "esac", "\xff\x81", "#!"} {
		f.Add(seed)
	}
	sh, dir := testenv.Tool(f, "sh"), f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "\x00") || len(text) > 4096 {
			return
		}
		var s shell
		s.line("PATH=/nonexistent")
		s.section(text)
		s.line("printf '<%%s>' %s", shquote.Words([]string{text, text}))
		s.line("printf '%s'", octal([]byte(text)))
		s.line("case %s in %s) printf same ;; esac", shquote.Word("x"+text), shquote.CaseLabel([]string{"x" + text}))
		cmd := exec.Command(sh, "-c", s.String())
		cmd.Dir, cmd.Env = dir, []string{}
		got, err := cmd.CombinedOutput()
		if want := "<" + text + "><" + text + ">" + text + "same"; err != nil || string(got) != want {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	})
}
