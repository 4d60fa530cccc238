package lang

import (
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/policy"
)

// iniText is a piece of a file, and its offset.
type iniText struct {
	string
	start int
}

func (t iniText) trimmed() iniText {
	rest := strings.TrimLeftFunc(t.string, unicode.IsSpace)
	return iniText{strings.TrimRightFunc(rest, unicode.IsSpace), t.start + len(t.string) - len(rest)}
}

// iniLines yields the lines that say something, without their comments.
func iniLines(text []byte) iter.Seq[iniText] {
	return func(yield func(iniText) bool) {
		start := 0
		for whole := range strings.Lines(string(text)) {
			said, _, _ := strings.Cut(whole, "#")
			if line := (iniText{said, start}).trimmed(); line.string != "" && !yield(line) {
				return
			}
			start += len(whole)
		}
	}
}

// section returns the name in a line such as "[emacs]".
func (t iniText) section() (name string, is bool) {
	if !strings.HasPrefix(t.string, "[") || !strings.HasSuffix(t.string, "]") {
		return "", false
	}
	return strings.TrimSpace(t.string[1 : len(t.string)-1]), true
}

func (s *scope) span(t iniText) diag.Range { return s.src.Span(t.start, t.start+len(t.string)) }

// decodeINI reads mayi's format, in which every file that is not the system's is asked about.
func (s *scope) decodeINI() policy.Policy {
	top := s.src.Span(0, 0)
	parts := []policy.Branch{{Body: policy.Policy{Ask: policy.Asking{
		Block: policy.Switch{Set: true, On: true, At: top}, Within: []policy.Path{{Text: "/", At: top}},
	}}}}
	var section *policy.Branch
	for line := range iniLines(s.src.Text) {
		s.countEntries(s.span(line), 1)
		name, isSection := line.section()
		equals := strings.LastIndexByte(line.string, '=')
		switch {
		case !utf8.ValidString(line.string):
			s.report(diag.Errorf(s.span(line), "invalid character encoding").WithHint("save the file as UTF-8"))
		case isSection:
			section = s.iniSection(name, s.span(line))
		case equals < 0 && strings.HasPrefix(line.string, "["):
			s.report(diag.Errorf(s.span(line), `a section's line must end with "]"`).WithHint("write [*] or [PROGRAM]"))
			section = &policy.Branch{} // The rules below are not at fault.
		case equals < 0:
			s.report(diag.Errorf(s.span(line), "this line is neither a section nor a rule").WithHint("write [*], [PROGRAM] or PATTERN = WORDS"))
		case section == nil:
			s.report(diag.Errorf(s.span(line), "this rule is in no section").WithHint("start the file with [*]"))
		default:
			key, value := iniText{line.string[:equals], line.start}, iniText{line.string[equals+1:], line.start + equals + 1}
			section.Body.Ask = s.iniRule(key.trimmed(), value.trimmed())
			s.report(section.Body.Validate()...)
			parts = append(parts, *section)
		}
	}
	return s.part(top, policy.Policy{Branches: withDirsAsSetting(parts)}).Body
}

func (s *scope) iniSection(name string, at diag.Range) *policy.Branch {
	if name == "*" {
		return &policy.Branch{}
	}
	if name == "" || strings.ContainsAny(name, "/*\x00") {
		s.report(diag.Errorf(at, "%q is not the base name of a program", name).WithHint("write [*], or a name alone, such as [git]"))
	}
	s.conditions = append(s.conditions, policy.Condition{Program: name})
	return &policy.Branch{When: policy.Condition{Program: name}, At: at}
}

func (s *scope) iniRule(key, value iniText) policy.Asking {
	at := s.span(key)
	ask := policy.Asking{Block: policy.Switch{Set: true, On: true, At: at}}
	if key.string == "popup" {
		said := strings.ToLower(value.string)
		if said != "true" && said != "false" {
			s.report(diag.Errorf(s.span(value), "popup must be true or false"))
		}
		ask.Popup = policy.Switch{Set: true, On: said == "true", At: at}
		return ask
	}
	s.countAskPath(at)
	block := policy.AskPath{Match: ".*", OnlyDirs: true, At: at}
	if key.string != "dirs" {
		block = policy.AskPath{Match: s.iniPattern(key), At: at}
	}
	block.Read, block.Write = s.iniVerdicts(value)
	ask.Paths = []policy.AskPath{block}
	return ask
}

// iniPattern puts in the values of variables, as plain text.
func (s *scope) iniPattern(key iniText) string {
	text, home := key.string, ""
	for _, spelling := range []string{"$HOME/", "${HOME}/"} {
		// As "~" it follows a home directory that is a link, and suits any user.
		if rest, found := strings.CutPrefix(text+"/", spelling); found {
			text, home = strings.TrimSuffix("/"+rest, "/"), "~"
		}
	}
	complete := true
	pattern := home + os.Expand(text, func(name string) string {
		value := s.readVariable(name, s.span(key))
		switch {
		case len(name) == 1 && !unicode.IsLetter(rune(name[0])):
			return "$" + name
		case value == "" && s.AllowUnsetVars:
			return "/" + name
		case value == "" || !utf8.ValidString(value):
			complete = false
			s.report(diag.Errorf(s.span(key), "$%s is not set, or is not text", name).WithHint("set it, or write the path out"))
		}
		s.spend(s.span(key), len(value))
		return escape.Regexp(strings.TrimRight(value, "/"))
	})
	if strings.Contains(text, "$") {
		s.track(value{Value: cty.StringVal(pattern), at: s.span(key)}, []envCall{{at: s.span(key)}}).usedAs(asPath)
	}
	if complete && home == "" && !strings.HasPrefix(pattern, "/") {
		s.report(diag.Errorf(s.span(key), "unknown key %q", key.string).WithHint(`a key is dirs, popup, or a pattern that starts with "/" or a variable`))
	}
	return pattern
}

// iniVerdicts applies the words of a value from left to right.
func (s *scope) iniVerdicts(value iniText) (read, write policy.Verdict) {
	read, write = policy.Ask, policy.Ask
	if value.string == "" {
		s.report(diag.Errorf(s.span(value), "the rule has no value").WithHint("write allow, deny, ask, read or write"))
	}
	for word := range strings.FieldsSeq(strings.ToLower(value.string)) {
		access, said, paired := strings.Cut(word, ":")
		if !paired && (word == "read" || word == "write") {
			said = "allow"
		} else if !paired {
			access, said = "both", word
		}
		switch verdict, known := verdictNamed(said); {
		case known && access == "read":
			read = verdict
		case known && access == "write":
			write = verdict
		case known && !paired:
			read, write = verdict, verdict
		default:
			s.suggest(diag.Errorf(s.span(value), "unknown word %q", word), word,
				strings.Fields("allow deny ask read write read:allow read:deny read:ask write:allow write:deny write:ask"))
		}
	}
	return read, write
}

// withDirsAsSetting turns a leading "dirs = read" into the setting, where that means the same.
func withDirsAsSetting(parts []policy.Branch) []policy.Branch {
	hasPath := func(part policy.Branch) bool { return len(part.Body.Ask.Paths) > 0 }
	first := slices.IndexFunc(parts, hasPath)
	asksToRead := func(part policy.Branch) bool { return hasPath(part) && part.Body.Ask.Paths[0].Read == policy.Ask }
	if first >= 0 && !slices.ContainsFunc(parts, asksToRead) {
		if ask := &parts[first].Body.Ask; ask.Paths[0].OnlyDirs && ask.Paths[0].Read == policy.Allow && ask.Paths[0].Write == policy.Ask {
			ask.ListDirs, ask.Paths = policy.Switch{Set: true, On: true, At: ask.Paths[0].At}, nil
		}
	}
	return parts
}

func appendINI(text []byte, blocks []policy.AskPath, program string) []byte {
	current := ""
	for line := range iniLines(text) {
		if name, is := line.section(); is {
			current = name
		}
	}
	if program != strings.TrimSpace(escape.Printable(program)) || program == "" || strings.ContainsAny(program, "#*") {
		program = "*"
	}
	if current != program && len(blocks) > 0 {
		text = fmt.Appendf(text, "\n[%s]\n", program)
	}
	for _, block := range blocks {
		if rest, inHome := strings.CutPrefix(block.Match, "~"); inHome {
			block.Match = "$HOME" + rest
		}
		text = fmt.Appendf(text, "%s = read:%s write:%s\n", block.Match, block.Read, block.Write)
	}
	return text
}
