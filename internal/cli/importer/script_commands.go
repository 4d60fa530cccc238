package importer

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cordonc/cordonc/diag"
)

func contains(outer, inner syntax.Node) bool {
	return !outer.Pos().After(inner.Pos()) && !inner.End().After(outer.End())
}

// follow applies the commands that can run before the call. Doubtful ones may not run, or not in this shell.
func (s *script) follow(root syntax.Node, doubtful bool) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil || node == syntax.Node(s.call) {
			return false
		}
		if contains(node, s.call) {
			s.enter(node)
		}
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Background && !doubtful && !contains(node, s.call) {
				s.follow(node, true)
				return false
			}
		case *syntax.WordIter:
			s.doubt(s.name(node.Name))
		case *syntax.IfClause, *syntax.CaseItem, *syntax.ForClause, *syntax.WhileClause, *syntax.BinaryCmd, *syntax.FuncDecl, *syntax.Subshell, *syntax.CmdSubst:
			if !doubtful && !contains(node, s.call) {
				s.follow(node, true)
				return false
			}
			if clause, is := node.(*syntax.IfClause); is && !doubtful && clause.Else != nil && contains(clause.Else, s.call) {
				s.follow(clause.Else, false)
				return false
			}
		case *syntax.DeclClause:
			s.declare(node, doubtful)
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				for _, assign := range node.Assigns {
					s.assign(assign, doubtful)
					s.updateEnv(assign)
				}
			} else if s.canPrecede(node) {
				s.applyCommand(node, doubtful)
			}
		}
		return true
	})
}

// enter notes a construct that contains the call.
func (s *script) enter(node syntax.Node) {
	switch node := node.(type) {
	case *syntax.FuncDecl:
		if s.callRunsLater = true; node.Name != nil {
			s.function = node.Name.Value
		}
	case *syntax.ForClause, *syntax.WhileClause:
		s.callRunsLater = true
	}
}

func (s *script) canPrecede(node syntax.Node) bool {
	return s.callRunsLater || s.call.Pos().After(node.Pos())
}

// doubt records that a variable may get a value that the script does not spell out.
func (s *script) doubt(name diag.Name) {
	v := s.variables[name.Text]
	v.doubtful = name.At
	s.variables[name.Text] = v
}

// declare reads export, declare, local and their kind.
func (s *script) declare(clause *syntax.DeclClause, doubtful bool) {
	flags, isExport := "", clause.Variant.Value == "export"
	for _, assign := range clause.Args {
		switch s.assign(assign, doubtful); {
		case assign.Name == nil:
			flags += s.text(assign.Value)
		case !s.canPrecede(clause):
		case isExport && strings.Contains(flags, "n"):
			delete(s.exported, assign.Name.Value)
			s.unsetEnv(s.name(assign.Name))
		default:
			s.exported[assign.Name.Value] = s.exported[assign.Name.Value] || isExport || strings.Contains(flags, "-x")
			s.updateEnv(assign)
		}
	}
}

func (s *script) updateEnv(assign *syntax.Assign) {
	if assign.Name != nil && s.exported[assign.Name.Value] && s.canPrecede(assign) {
		s.setEnv(s.name(assign.Name), join(s.lookUp(assign.Name.Value, s.at(assign))))
	}
}

func (s *script) assign(assign *syntax.Assign, doubtful bool) {
	if assign.Name == nil || assign.Naked {
		return
	}
	s.concealValue(assign)
	name := assign.Name.Value
	v, known := s.variables[name]
	switch late := assign.Pos().After(s.call.Pos()); {
	case known && !s.canPrecede(assign):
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

// applyCommand reads the commands that change what bwrap gets or inherits.
func (s *script) applyCommand(call *syntax.CallExpr, doubtful bool) {
	switch command := call.Args[0].Lit(); command {
	case "":
	case s.function:
		if words := s.fields(call.Args[1:]); len(words) > 0 && strings.HasPrefix(words[0].Text, "--") {
			s.loses(words[0].At, "the options that the function %s gets here are not read", command)
		}
	case "read", "readarray", "mapfile", "getopts", "printf":
		for i, word := range call.Args[1:] {
			if syntax.ValidName(word.Lit()) && (command != "printf" || call.Args[i].Lit() == "-v") {
				s.doubt(diag.Name{Text: word.Lit(), At: s.at(word)})
			}
		}
	case "cd", "pushd":
		s.dir = s.symbols.variable("dir", "The directory to which the script changes.")
	case "unset":
		for _, name := range s.fields(call.Args[1:]) {
			if strings.HasPrefix(name.Text, "-") {
				continue
			}
			if s.unsetEnv(name); doubtful || call.Pos().After(s.call.Pos()) {
				s.doubt(name)
			} else {
				s.variables[name.Text], s.exported[name.Text] = variable{}, false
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
