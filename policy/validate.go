package policy

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/systable"
)

// maxPathBytes is Linux's PATH_MAX, less the terminating NUL.
const maxPathBytes = 4095

// Validate reports the entries, in any branch, that can have no meaning on any host.
func (p Policy) Validate() diag.List {
	var v validator
	v.policy(&p, Condition{})
	return v.List
}

type validator struct{ diag.List }

func (v *validator) policy(p *Policy, when Condition) {
	v.body(p)
	for i := range p.Branches {
		if both, possible := when.and(p.Branches[i].When); possible {
			v.policy(&p.Branches[i].Body, both)
		}
	}
}

func (v *validator) seed(grant *Grant) {
	if grant.Path.Seed == (SeedFile{}) && grant.From.Seed == (SeedFile{}) {
		return
	}
	switch name := grant.Path.Seed.Name; {
	case grant.Kind != ReadWrite || grant.IsMount():
		v.Add(diag.Errorf(grant.Path.At, "ensure_dir() takes a file only in read_write"))
	case name == "." || !fs.ValidPath(name) || strings.Contains(name, "\x00"):
		v.Add(diag.Errorf(grant.Path.At, "%q is not the name of a file below the directory", name))
	}
}

func (v *validator) body(p *Policy) {
	for i := range p.Grants {
		grant := &p.Grants[i]
		v.literal(grant.Path)
		if grant.IsMount() {
			v.literal(grant.From)
		}
		if grant.Path.Ensure && (grant.Kind == Socket || grant.Kind == Device) {
			v.Add(diag.Errorf(grant.Path.At, "ensure_dir() makes a directory, which %s does not take", grant.Kind))
		}
		v.seed(grant)
	}
	for _, denial := range p.Denials {
		v.patterns(denial.Paths)
		v.patterns(denial.Except)
	}
	v.patterns(p.DenyWrite)
	v.gitConfig(p.GitConfig)
	v.Add(systable.Validate(p.Syscalls)...)
	v.network(p)
	for _, expectation := range p.Expect {
		v.Add(expectation.Validate()...)
	}
	v.ask(p.Ask)
	v.code(p.Code)
	if p.WorkingDir.Text != "" {
		v.literal(p.WorkingDir)
		v.unmarked(p.WorkingDir)
	}
	for _, variable := range p.Env {
		v.variableName(diag.Name{Text: variable.Name, At: variable.At})
		if strings.Contains(variable.Value, "\x00") {
			v.Add(diag.Errorf(variable.At, "the value of %s contains a NUL byte", variable.Name))
		}
	}
	for _, name := range slices.Concat(p.PassEnv, p.UnsetEnv) {
		v.variableName(name)
	}
	for _, name := range p.MachServices {
		if name.Text == "" || strings.Contains(name.Text, "*") {
			v.Add(diag.Errorf(name.At, "%q is not the full name of a Mach service", name.Text))
		}
	}
}

func (v *validator) variableName(name diag.Name) {
	// Only the part before "=" is shown: the rest may be a secret.
	if before, _, found := strings.Cut(name.Text, "="); found {
		v.Add(diag.Errorf(name.At, `a variable's name cannot contain "="`).WithHint(`to set it, write env = { %s = "..." }`, before))
	} else if name.Text == "" || strings.Contains(name.Text, "\x00") {
		v.Add(diag.Errorf(name.At, "%q is not the name of a variable", name.Text))
	}
}

func (v *validator) literal(p Path) {
	if v.path(p) && strings.Contains(p.Text, "*") {
		v.Add(diag.Errorf(p.At, "%q has a wildcard, which only deny, deny_except, deny_write, deny_write_except and git_config take", p.Text).
			WithHint("name the directory: a grant covers everything under it"))
	}
}

func (v *validator) patterns(patterns []Path) {
	for _, p := range patterns {
		if !v.path(p) {
			continue
		}
		v.unmarked(p)
		wild := false
		for name := range strings.SplitSeq(p.Text, "/") {
			wild = wild || strings.Contains(name, "*")
			switch {
			case name != anyDepth && strings.Contains(name, anyDepth):
				v.Add(diag.Errorf(p.At, `in %q, "**" is not a whole component`, p.Text).
					WithHint(`write "*" for part of a name, and "/**/" for any number of directories`))
			case wild && name == "..":
				v.Add(diag.Errorf(p.At, `in %q, ".." follows a wildcard`, p.Text))
			case wild && looksLikeGlob(name):
				v.Add(foreignWildcard(p))
			}
		}
	}
}

// looksLikeGlob reports whether name uses wildcards of other tools. Taken as
// plain text, they would leave the files that the author meant unprotected.
func looksLikeGlob(name string) bool {
	_, inBrackets, bracket := strings.Cut(name, "[")
	_, inBraces, brace := strings.Cut(name, "{")
	return strings.Contains(name, "?") || bracket && strings.Contains(inBrackets, "]") ||
		brace && strings.Contains(inBraces, ",") && strings.Contains(inBraces, "}")
}

func foreignWildcard(p Path) diag.Diagnostic {
	return diag.Errorf(p.At, `in %q, "?", "[...]" and "{...}" are not wildcards`, p.Text).
		WithHint(`only "*" and "**" are; list each alternative on its own`)
}

func (v *validator) unmarked(p Path) {
	if p.Optional || p.Ensure {
		v.Add(diag.Errorf(p.At, "optional() and ensure_dir() apply only to grants"))
	}
}

// path reports whether the text can name a file at all.
func (v *validator) path(p Path) bool {
	before := len(v.List)
	switch name := shellVariable(p.Text); {
	case p.Text == "":
		v.Add(diag.Errorf(p.At, "the path is empty").WithHint(`write "." for the policy's own directory`))
	case strings.Contains(p.Text, "\x00"):
		v.Add(diag.Errorf(p.At, "the path contains a NUL byte"))
	case len(p.Text) > maxPathBytes:
		v.Add(diag.Errorf(p.At, "the path is longer than the limit of %d bytes", maxPathBytes))
	case name == "HOME":
		v.Add(diag.Errorf(p.At, "$HOME is not expanded in a path").WithHint(`write "~", or "${env("HOME")}"`))
	case name != "":
		v.Add(diag.Errorf(p.At, "$%s is not expanded in a path", name).WithHint(`write "${env("%s")}"`, name))
	case p.Text[0] == '~' && !p.InHome():
		v.Add(diag.Errorf(p.At, `in %q, "~" is not followed by "/"`, p.Text).
			WithHint(`"~" is only ever the caller's home; write the full path, or "./~..." for a file of that name`))
	}
	return len(v.List) == before
}

// shellVariable returns the name in the first $NAME or ${NAME} of text, if it has one.
func shellVariable(text string) string {
	for {
		_, after, found := strings.Cut(text, "$")
		if !found {
			return ""
		}
		text = strings.TrimPrefix(after, "{")
		rest := strings.TrimLeftFunc(text, func(r rune) bool {
			return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		})
		if name := text[:len(text)-len(rest)]; name != "" && name[0] > '9' {
			return name
		}
	}
}
