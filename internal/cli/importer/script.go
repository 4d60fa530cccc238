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
	s := &script{bwrapLine: b, variables: map[string]variable{}}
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

func holds(outer, inner syntax.Node) bool {
	return !outer.Pos().After(inner.Pos()) && !inner.End().After(outer.End())
}

// follow applies the commands that can run before the call. Doubtful ones may not run, or not in this shell.
func (s *script) follow(root syntax.Node, doubtful bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil || node == syntax.Node(s.call) {
			return false
		}
		switch node := node.(type) {
		case *syntax.IfClause, *syntax.CaseItem, *syntax.ForClause, *syntax.WhileClause, *syntax.BinaryCmd, *syntax.FuncDecl, *syntax.Subshell, *syntax.CmdSubst:
			if !doubtful && !holds(node, s.call) {
				s.follow(node, true)
				return false
			}
			if clause, is := node.(*syntax.IfClause); is && !doubtful && clause.Else != nil && holds(clause.Else, s.call) {
				s.follow(clause.Else, false)
				return false
			}
		case *syntax.DeclClause:
			for _, assign := range node.Args {
				if s.assign(assign, doubtful); node.Variant.Value == "export" && assign.Name != nil && s.call.Pos().After(node.Pos()) {
					s.setEnv(s.name(assign.Name), join(s.lookUp(assign.Name.Value, s.at(assign))))
				}
			}
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				for _, assign := range node.Assigns {
					s.assign(assign, doubtful)
				}
			} else if s.call.Pos().After(node.Pos()) {
				s.applyBuiltin(node)
			}
		}
		return true
	})
}

func (s *script) assign(assign *syntax.Assign, doubtful bool) {
	if assign.Name == nil || assign.Naked {
		return
	}
	s.concealValue(assign)
	name := assign.Name.Value
	v, known := s.variables[name]
	switch late := assign.Pos().After(s.call.Pos()); {
	case late && known:
		return
	case late || doubtful || assign.Index != nil:
		v.doubtful = s.at(assign.Name)
	case assign.Array != nil:
		if !assign.Append {
			v = variable{}
		}
		for _, element := range assign.Array.Elems {
			if element.Value != nil {
				v.words = append(v.words, s.fields([]*syntax.Word{element.Value})...)
			}
		}
	case assign.Append:
		v.words = []diag.Name{{Text: join(s.lookUp(name, s.at(assign))) + s.text(assign.Value), At: s.at(assign)}}
	default:
		v = variable{words: []diag.Name{{Text: s.text(assign.Value), At: s.at(assign)}}}
	}
	v.isArray = v.isArray || assign.Array != nil
	s.variables[name] = v
}

func (s *script) concealValue(assign *syntax.Assign) {
	if assign.Value != nil {
		s.conceal(s.at(assign.Value))
	}
}

// applyBuiltin reads the commands that change what bwrap inherits.
func (s *script) applyBuiltin(call *syntax.CallExpr) {
	switch command := call.Args[0].Lit(); command {
	case "cd", "pushd":
		s.dir = s.symbols.variable("dir", "The directory to which the script changes.")
	case "unset":
		for _, name := range s.fields(call.Args[1:]) {
			if !strings.HasPrefix(name.Text, "-") {
				s.variables[name.Text] = variable{}
				s.unsetEnv(name)
			}
		}
	case "set":
		if slices.ContainsFunc(call.Args, func(word *syntax.Word) bool { return word.Lit() == "--" }) {
			s.loses(s.at(call.Args[0]), "the arguments that set gives the script are not read")
		}
	case "ulimit":
		s.loses(s.at(call.Args[0]), "ulimit is left out: write a limits block")
	case ".", "source", "eval":
		s.loses(s.at(call.Args[0]), "what %s runs is not read, and may change the options or the environment", command)
	}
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
