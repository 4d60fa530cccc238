package importer

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// symbol is a value that only a launch decides, such as the current directory.
type symbol struct {
	// shell is what messages call it, and expression is its HCL.
	shell, expression string
	// declaration is the variable block that the expression needs, if any.
	declaration string
	// argument marks the script's own, as in "$1" and "$@".
	argument bool
}

// symbols gives out markers, which stand for symbols in the text of a policy until it has been printed.
// A marker starts with a hash of the imported file, so the file's own text cannot be taken for one.
type symbols struct {
	prefix string
	all    []symbol
}

// A marker ends in one of these. One that starts a path gets a "/" in front, so that the path is absolute.
const (
	inText      = "T"
	startOfPath = "P"
)

func newSymbols(text []byte) *symbols {
	hash := sha256.Sum256(text)
	return &symbols{prefix: fmt.Sprintf("S%xS", hash[:6])}
}

func (s *symbols) marker(wanted symbol) string {
	index := slices.Index(s.all, wanted)
	if index < 0 {
		index, s.all = len(s.all), append(s.all, wanted)
	}
	return fmt.Sprint(s.prefix, index, inText)
}

func (s *symbols) home() string { return s.marker(symbol{shell: "$HOME", expression: "path.home"}) }

func (s *symbols) cwd() string { return s.marker(symbol{shell: "$PWD", expression: "path.cwd"}) }

// env stands for a variable of the caller's. Unset, it names no file, where the shell would make "$DIR/" the root.
func (s *symbols) env(name string) string { return s.envOr(name, "/unset-"+name) }

// emptyIfUnset returns text in which an unset variable is empty, as it is in the shell.
func (s *symbols) emptyIfUnset(text string) string {
	for _, each := range s.all {
		if name := strings.TrimPrefix(each.shell, "$"); strings.Contains(text, s.marker(each)) && s.marker(each) == s.env(name) {
			text = strings.ReplaceAll(text, s.env(name), s.envOr(name, ""))
		}
	}
	return text
}

func (s *symbols) envOr(name, fallback string) string {
	return s.marker(symbol{shell: "$" + name, expression: "env(" + policyfile.Quote(name) + ", " + s.asHCL(policyfile.Quote(fallback)) + ")"})
}

// variable stands for a value that the user has to give with --var.
func (s *symbols) variable(name, description string) string {
	return s.marker(declared(name, description))
}

func declared(name, description string) symbol {
	return symbol{shell: "${var." + name + "}", expression: "var." + name,
		declaration: fmt.Sprintf("variable %q {\ndescription = %s\n}\n\n", name, policyfile.Quote(description))}
}

// argument stands for the script's "$1" or "$@".
func (s *symbols) argument(name string) string {
	each := declared("argument_"+strings.NewReplacer("@", "list", "*", "text").Replace(name), "The script's $"+name+".")
	each.shell, each.argument = "$"+name, true
	return s.marker(each)
}

func (s *symbols) isArgument(text string) bool {
	return slices.ContainsFunc(s.all, func(each symbol) bool { return each.argument && s.marker(each) == text })
}

func (s *symbols) occurIn(text string) bool { return strings.Contains(text, s.prefix) }

// absolute returns a clean path that starts with "/" or "~". A relative one starts at dir.
func (s *symbols) absolute(text, dir string) string {
	if rest, found := strings.CutPrefix(text, s.home()); found && (rest == "" || rest[0] == '/') {
		return "~" + strings.TrimSuffix(s.cleanBelow(rest), "/")
	} else if strings.HasPrefix(text, s.prefix) {
		marker, rest, _ := strings.Cut(text, inText)
		if rest != "" && rest[0] != '/' {
			return "/" + marker + startOfPath + rest
		}
		return "/" + marker + startOfPath + strings.TrimSuffix(s.cleanBelow(rest), "/")
	} else if strings.HasPrefix(text, "/") {
		return path.Clean(text)
	}
	return s.absolute(dir+"/"+text, "/")
}

// cleanBelow cleans what follows a directory that is not known, so it keeps a leading "..".
func (s *symbols) cleanBelow(rest string) string {
	if rest = path.Clean("./" + rest); rest == "." {
		return ""
	}
	return "/" + rest
}

// asHCL replaces the markers in printed HCL.
func (s *symbols) asHCL(text string) string {
	var pairs []string
	for i, each := range s.all {
		for _, marker := range []string{fmt.Sprint("/", s.prefix, i, startOfPath), fmt.Sprint(s.prefix, i, inText)} {
			// After a "$" of the user's, "${" would be read as an escape.
			pairs = append(pairs, ` "`+marker+`"`, " "+each.expression, `("`+marker+`"`, "("+each.expression,
				`["`+marker+`"`, "["+each.expression, "\n\""+marker+`"`, "\n"+each.expression,
				"$"+marker, `${"$"}${`+each.expression+"}", marker, "${"+each.expression+"}")
		}
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// asShell replaces the markers in a message.
func (s *symbols) asShell(text string) string {
	if !s.occurIn(text) {
		return text
	}
	var pairs []string
	for i, each := range s.all {
		pairs = append(pairs, fmt.Sprint("/", s.prefix, i, startOfPath), each.shell, fmt.Sprint(s.prefix, i, inText), each.shell)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// locate returns what an absolute path means here and now, for comparing it with others.
func (d *draft) locate(text string) string {
	if rest, found := strings.CutPrefix(text, "~"); found {
		text = d.host.Home + "/" + rest
	} else if rest, found := strings.CutPrefix(text, d.symbols.absolute(".", d.symbols.cwd())); found {
		text = d.host.Cwd + rest
	}
	return path.Clean(text)
}

func (d *draft) within(text, dir string) bool { return paths.Within(d.locate(text), d.locate(dir)) }
