package lang

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/spelling"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// A sandboxed command can leave a link, a setting or a policy that points at a file it cannot read,
// in the hope that a later error quotes that file. So a file that the user did not name is quoted
// only if its real name and its content both say that it is what it is being read as.

// withholdIfForeign keeps the errors of a file out of messages, unless its real name has the format's
// extension and its text has one of the format's words. Without such a word, excerpts show only asterisks.
func (l *Loader) withholdIfForeign(src *source, located string) {
	file, target, familiar := src.File, paths.Real(located), l.language.looksLikePolicy(src)
	if !familiar {
		file.Conceal(0, len(file.Text))
	}
	if familiar && policyfile.FormatOf(file.Name).IsExtensionOf(target) {
		return
	} else if !paths.IsLink(located) {
		target = file.Name
	}
	l.withheld[file.Name] = target
}

// withheldHint is the argument of [diag.List.Withhold].
func (l *Loader) withheldHint(filename string) string {
	if target, withheld := l.withheld[filename]; withheld {
		return fmt.Sprintf("if %s is meant to be a policy, name it to cordonc lint", target)
	}
	return ""
}

// CheckLink returns an error if a file was read through a link that does not plainly lead to a policy.
// Such a file must not be quoted or rewritten.
func CheckLink(file *diag.File) error {
	if !paths.IsLink(file.Name) || isDescriptorDir(filepath.Dir(file.Name)) {
		return nil
	}
	src := &source{File: file}
	src.body, _ = policyfile.Parse(file)
	if target := paths.Real(file.Name); !policyfile.FormatOf(file.Name).IsExtensionOf(target) || !sharedLanguage().looksLikePolicy(src) {
		return fmt.Errorf("%s is a link to %s, which does not look like a policy", escape.Printable(file.Name), escape.Printable(target))
	}
	return nil
}

// looksLikePolicy reports whether a file has a word that marks it as a policy, such as read_only in HCL.
func (l language) looksLikePolicy(src *source) bool {
	switch {
	case policyfile.INI.Reads(src.Name):
		return mentions(src.File, "[*]", "\n/", "\n$")
	case policyfile.Cordon.Reads(src.Name):
		return mentions(src.File, `_paths"`, `"allow_network"`, `"new_session"`, `"working_dir"`, `"unset_env"`)
	}
	// Terragrunt's and Packer's files keep secrets in locals.
	exact := slices.DeleteFunc(l.names(), func(name string) bool { return name == "locals" })
	long := slices.DeleteFunc(l.names(), func(name string) bool { return !strings.Contains(name, "_") })
	words := src.leadingWords()
	const mostGuesses = 100
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(exact, word) }) ||
		slices.ContainsFunc(words[:min(len(words), mostGuesses)], func(word string) bool {
			return strings.Contains(word, "_") && spelling.Closest(word, long) != ""
		})
}

// pointingToImport replaces the errors of a file that is another sandbox's configuration.
func pointingToImport(src *source, err error) error {
	var format string
	switch {
	case src.body != nil || mentions(src.File, `_paths"`, "read_only", "read_write", "[*]"):
		return err
	case mentions(src.File, `"allowedDomains"`, `"denyRead"`, `"allowWrite"`, `"sandbox":`, `"permissions":`):
		format = "srt"
	case mentions(src.File, "--ro-bind", "--bind", "--dev-bind", "--unshare-"):
		format = "bwrap"
	default:
		return err
	}
	return diag.List{diag.Errorf(src.Span(0, 0), "this looks like a configuration of %s, and is not a policy", format).
		WithHint("convert it: cordonc import --from %s %s -o policy.hcl", format, escape.Printable(src.Name))}
}

// leadingWords returns the names at the top of an HCL file, or the first word of each line if it does not parse.
func (s *source) leadingWords() (words []string) {
	if s.body == nil {
		for line := range strings.Lines(string(s.Text)) {
			line = strings.TrimSpace(line) + " "
			words = append(words, line[:strings.IndexAny(line, " \t={")])
		}
		return words
	}
	for _, attr := range inOrder(s.body.Attributes) {
		words = append(words, attr.Name)
	}
	for _, block := range s.body.Blocks {
		words = append(words, block.Type)
	}
	return words
}

func mentions(file *diag.File, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(file.Text, []byte(text)) })
}
