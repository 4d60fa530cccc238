package importer

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cordonc/cordonc/diag"
)

// script follows a shell script up to its one call of bwrap, without running anything.
type script struct {
	*bwrapLine
	call      *syntax.CallExpr
	variables map[string]variable
	exported  map[string]bool
	// function is the name of the one that contains the call, if any.
	function string
	// callRunsLater is set if a function or loop contains the call, so that the lines below it can run first.
	callRunsLater bool
	// expanded counts the text that variables have given, which can double with each line.
	expanded int
}

// variable is a shell variable or array.
type variable struct {
	words   []diag.Name
	isArray bool
	// doubtful is the place of an assignment that may or may not run.
	doubtful diag.Range
}

// maxBrackets bounds the nesting that the shell parser has to follow.
const maxBrackets = 10_000

// readScript returns the arguments of bwrap.
func (b *bwrapLine) readScript() []diag.Name {
	if bytes.Count(b.file.Text, []byte("("))+bytes.Count(b.file.Text, []byte("{")) > maxBrackets {
		b.fail(b.file.Span(0, 0), "the script has more than the limit of %d brackets", maxBrackets)
		return nil
	}
	parsed, err := syntax.NewParser().Parse(bytes.NewReader(b.file.Text), "")
	if problem, placed := errors.AsType[syntax.ParseError](err); placed {
		offset := min(int(problem.Pos.Offset()), len(b.file.Text))
		b.fail(b.file.Span(offset, offset), "this is not a shell script: %s", problem.Text)
		return nil
	} else if err != nil {
		b.fail(b.file.Span(0, 0), "this is not a shell script: %v", err)
		return nil
	}
	s := &script{bwrapLine: b, variables: map[string]variable{}, exported: map[string]bool{}}
	if s.findCall(parsed); s.call == nil {
		b.problems.Add(diag.Errorf(b.file.Span(0, 0), "no command here starts bwrap").
			WithHint(`give a script with a line such as "bwrap --ro-bind /usr /usr sh", or the arguments as a JSON list`))
		return nil
	}
	s.follow(parsed, false)
	for _, assign := range s.call.Assigns {
		if s.concealValue(assign); assign.Name != nil {
			s.setEnv(s.name(assign.Name), s.text(assign.Value))
		}
	}
	start := slices.IndexFunc(s.call.Args, isBwrap)
	s.applyLauncher(s.fields(s.call.Args[:start]))
	return s.fields(s.call.Args[start+1:])
}

func (s *script) at(node syntax.Node) diag.Range {
	size := len(s.file.Text)
	return s.file.Span(min(int(node.Pos().Offset()), size), min(int(node.End().Offset()), size))
}

func (s *script) name(lit *syntax.Lit) diag.Name { return diag.Name{Text: lit.Value, At: s.at(lit)} }

// isBwrap reports whether a word ends in that name, or is the variable $BWRAP.
func isBwrap(word *syntax.Word) bool {
	for parts := word.Parts; len(parts) > 0; {
		switch last := parts[len(parts)-1].(type) {
		case *syntax.DblQuoted:
			parts = last.Parts
			continue
		case *syntax.Lit:
			return path.Base(last.Value) == "bwrap"
		case *syntax.SglQuoted:
			return path.Base(last.Value) == "bwrap"
		case *syntax.ParamExp:
			return last.Param != nil && strings.EqualFold(last.Param.Value, "bwrap")
		}
		break
	}
	return false
}

func (s *script) findCall(parsed *syntax.File) {
	syntax.Walk(parsed, func(node syntax.Node) bool {
		call, is := node.(*syntax.CallExpr)
		if !is {
			return true
		}
		if s.call != nil && len(call.Args) > 0 && strings.HasPrefix(call.Args[0].Lit(), "--") {
			s.problems.Add(diag.Errorf(s.at(call.Args[0]), "the shell takes this option for a new command, so bwrap does not get it").
				WithHint(`end the line before it with "\", and put no space or comment after that`))
		}
		// "command -v bwrap", "echo bwrap is missing" and "bwrap --version" start no sandbox.
		start := slices.IndexFunc(call.Args, isBwrap)
		if start < 0 || start == len(call.Args)-1 || call.Args[start+1].Lit() == "--version" ||
			slices.Contains([]string{"echo", "printf", "[", "test"}, call.Args[0].Lit()) {
			return true
		}
		if s.call != nil {
			s.problems.Add(diag.Errorf(s.at(call.Args[start]), "the script starts bwrap more than once").WithHint("import each call from a file of its own"))
		}
		s.call = call
		return true
	})
}

// applyLauncher reads the words before bwrap, as in "exec env -i bwrap".
func (s *script) applyLauncher(words []diag.Name) {
	inEnv := false
	for i := 0; i < len(words); i++ {
		word := words[i]
		name, value, assigns := strings.Cut(word.Text, "=")
		switch {
		case slices.Contains([]string{"exec", "command", "nohup", "env", "--"}, path.Base(word.Text)) && !assigns:
			inEnv = inEnv || path.Base(word.Text) == "env"
		case inEnv && (word.Text == "-i" || word.Text == "-" || word.Text == "--ignore-environment"):
			s.clearEnv()
		case inEnv && word.Text == "-u" && i+1 < len(words):
			i++
			s.unsetEnv(words[i])
		case inEnv && assigns && !strings.HasPrefix(name, "-"):
			s.conceal(word.At)
			s.setEnv(diag.Name{Text: name, At: word.At}, value)
		default:
			s.loses(word.At, "%s is left out, with any limit that it puts on bwrap", name)
			return
		}
	}
}
