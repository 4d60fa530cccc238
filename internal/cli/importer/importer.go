// Package importer turns the configuration of another sandbox into a policy.
//
// Nothing in the file is run. Each difference from the original becomes a
// warning and a comment, and [Result.Weaker] says whether one is a lost restriction.
package importer

import (
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// Format is a kind of file that can be imported.
type Format string

const (
	// SRT is the settings of Anthropic's sandbox runtime, or those of Claude Code.
	SRT Format = "srt"
	// Bwrap is a shell script that starts bubblewrap, or its arguments as JSON.
	Bwrap Format = "bwrap"
)

// Linter returns the findings for the text of a policy.
type Linter func(text []byte) (diag.List, error)

// Result is an imported policy.
type Result struct {
	Text     []byte
	Warnings diag.List
	// Weaker reports whether the original has a restriction that Text lacks.
	Weaker bool
}

// Import converts a decoded file. If the file is at fault, the error is a [diag.List].
func Import(format Format, file *diag.File, h host.Host, lint Linter) (Result, error) {
	d := &draft{format: format, file: file, host: h, symbols: newSymbols(file.Text)}
	if format == SRT {
		d.readSRT()
	} else {
		d.readBwrap()
	}
	if !d.problems.Reaches(diag.Error) {
		d.problems.Add(d.policy.Validate()...)
	}
	if refused := slices.DeleteFunc(d.messages(), func(m diag.Diagnostic) bool { return m.Level != diag.Error }); len(refused) > 0 {
		return Result{}, refused
	}
	text, err := d.lintedText(lint)
	return Result{Text: text, Warnings: d.messages(), Weaker: d.weaker}, err
}

// draft is a policy while it is being imported.
type draft struct {
	format  Format
	file    *diag.File
	host    host.Host
	symbols *symbols

	policy policy.Policy
	// noUserNamespaces asks for the system call rules that keep the command from making one.
	noUserNamespaces bool
	problems         diag.List
	weaker           bool
}

func (d *draft) fail(at diag.Range, format string, args ...any) {
	d.problems.Add(diag.Errorf(at, format, args...))
}

// differs records a difference from the original that loses no restriction.
func (d *draft) differs(at diag.Range, format string, args ...any) {
	d.problems.Add(diag.Warningf(at, format, args...))
}

// loses records a restriction that the policy lacks.
func (d *draft) loses(at diag.Range, format string, args ...any) {
	d.weaker = true
	d.differs(at, "RESTRICTION LOST: %s", fmt.Sprintf(format, args...))
}

func (d *draft) messages() diag.List {
	all := d.problems.Sorted()
	for i := range all {
		all[i].Message = d.symbols.asShell(all[i].Message)
	}
	return all
}

func (d *draft) grant(kind policy.GrantKind, p policy.Path) {
	d.policy.Grants = append(d.policy.Grants, policy.Grant{Kind: kind, Path: p})
}
