package importer

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// expansion is the fields that a word gives, while they are being put together.
type expansion struct {
	at     diag.Range
	fields []diag.Name
	// open says that more text belongs to the last field.
	open bool
	// whole is set for the value of an assignment, which the shell neither splits nor matches against files.
	whole bool
}

func (e *expansion) add(text string) {
	if !e.open {
		e.fields, e.open = append(e.fields, diag.Name{At: e.at}), true
	}
	e.fields[len(e.fields)-1].Text += text
}

// addSplit adds the value of a variable that is not in quotes.
func (e *expansion) addSplit(text string) {
	for i, piece := range strings.Split(strings.NewReplacer("\t", " ", "\n", " ").Replace(text), " ") {
		if e.open = e.open && i == 0; piece != "" {
			e.add(piece)
		}
	}
}

func join(words []diag.Name) string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return strings.Join(texts, " ")
}

func (s *script) fields(words []*syntax.Word) (all []diag.Name) {
	for _, word := range words {
		e := expansion{at: s.at(word)}
		s.expand(&e, word.Parts, false)
		all = append(all, e.fields...)
	}
	return all
}

func (s *script) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	e := expansion{at: s.at(word), whole: true}
	s.expand(&e, word.Parts, false)
	return join(e.fields)
}

func (s *script) expand(e *expansion, parts []syntax.WordPart, quoted bool) {
	for i, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text := part.Value
			if i == 0 && !quoted && (text == "~" || strings.HasPrefix(text, "~/")) {
				text = join(s.lookUp("HOME", e.at)) + text[1:]
			}
			plain, special := unescape(text, quoted)
			if special && !e.whole {
				plain = s.computed(part)
				s.loses(e.at, "the shell may make several words of this, which the policy takes for one")
			}
			e.add(plain)
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				e.add(s.computed(part))
			} else {
				e.add(part.Value)
			}
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				e.add("")
			}
			s.expand(e, part.Parts, true)
		case *syntax.ParamExp:
			for i, word := range s.parameter(part) {
				if e.open = e.open && i == 0; !quoted && !e.whole {
					e.addSplit(word.Text)
				} else if e.add(word.Text); part.Index != nil && word.At.File != nil {
					e.fields[len(e.fields)-1].At = word.At
				}
			}
		case *syntax.CmdSubst:
			// `# text` is how a comment is put between continued lines.
			if len(part.Stmts) > 0 {
				e.add(s.computed(part))
			}
		default:
			e.add(s.computed(part))
		}
	}
}

// unescape removes the shell's backslashes, and reports whether the text has a wildcard or a list in braces.
func unescape(text string, quoted bool) (plain string, special bool) {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\\n", text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		} else if !quoted && (strings.IndexByte("*?[", text[i]) >= 0 || text[i] == '{' && strings.Contains(text[i:], ",")) {
			special = true
		}
		out.WriteByte(text[i])
	}
	return out.String(), special
}

func (s *script) parameter(p *syntax.ParamExp) []diag.Name {
	if p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil {
		return []diag.Name{{Text: s.computed(p)}}
	}
	name := p.Param.Value
	_, assigned := s.variables[name]
	index, _ := p.Index.(*syntax.Word)
	switch {
	case p.Index != nil && (index == nil || index.Lit() != "@"):
	case p.Exp == nil, p.Exp.Op == syntax.ErrorUnset, p.Exp.Op == syntax.ErrorUnsetOrNull:
		return s.lookUp(name, s.at(p))
	case p.Exp.Op == syntax.DefaultUnsetOrNull || p.Exp.Op == syntax.DefaultUnset:
		words := s.lookUp(name, s.at(p))
		if value := join(words); !assigned && value == s.symbols.env(name) {
			return []diag.Name{{Text: s.symbols.envOr(name, s.text(p.Exp.Word))}}
		} else if value == "" && p.Exp.Op == syntax.DefaultUnsetOrNull {
			return []diag.Name{{Text: s.text(p.Exp.Word)}}
		}
		return words
	}
	return []diag.Name{{Text: s.computed(p)}}
}

func (s *script) lookUp(name string, at diag.Range) []diag.Name {
	v, assigned := s.variables[name]
	if s.expanded += len(join(v.words)); s.expanded > policyfile.MaxBytes {
		if !s.problems.Reaches(diag.Error) {
			s.fail(at, "the script's variables give more than the limit of 1 MiB")
		}
		return nil
	}
	var marker string
	switch {
	case v.doubtful.File != nil && (v.isArray || strings.HasPrefix(strings.TrimSpace(join(v.words)), "--")):
		s.loses(v.doubtful, "the options that %s gets here are left out: whether this line runs is not known", name)
		return v.words
	case v.doubtful.File != nil:
		marker = s.symbols.variable("script_"+name, "What the script sets $"+name+" to.")
	case assigned:
		return v.words
	case name == "HOME":
		marker = s.symbols.home()
	case name == "PWD":
		marker = s.dir
	case name == "UID" || name == "EUID":
		marker = strconv.Itoa(os.Getuid())
	case syntax.ValidName(name):
		marker = s.symbols.env(name)
	case strings.Trim(name, "0123456789@*") == "":
		marker = s.symbols.argument(name)
	default:
		marker = s.computedAt(at)
	}
	return []diag.Name{{Text: marker}}
}

// computed stands for a part of a word that only running the script would give.
func (s *script) computed(part syntax.Node) string {
	at := s.at(part)
	switch strings.Trim(string(s.file.Text[at.Start.Byte:max(at.Start.Byte, at.End.Byte)]), "$()` ") {
	case "pwd", "pwd -P", "realpath .":
		return s.dir
	case "id -u":
		return strconv.Itoa(os.Getuid())
	}
	return s.computedAt(at)
}

func (s *script) computedAt(at diag.Range) string {
	return s.symbols.variable(fmt.Sprintf("line_%d_%d", at.Start.Line, at.Start.Column), "What the script computes at that line and column.")
}
