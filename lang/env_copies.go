package lang

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/redact"
)

// EnvCopy is a way for the value of one of the caller's variables, which may be a secret, to become part of a policy.
type EnvCopy struct {
	// Name is the variable's. It is empty if it is computed, in a branch that was not taken.
	Name string
	// Read is where the variable is read, and Entry is the first entry that it goes into.
	Read, Entry diag.Range
	// Contains is true if the policy, as loaded, holds the value.
	Contains bool
}

// publicVariables say who and where the caller is, or are passed to every command anyway.
var publicVariables = []string{
	"HOME", "USER", "LOGNAME", "PWD", "TMPDIR", "SHELL", "PATH", "TERM", "LANG", "LC_ALL", "LANGUAGE", "TZ",
	"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_BIN_HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_DIRS", "XDG_DATA_DIRS",
}

// envTrace records what a loader does with the caller's environment.
type envTrace struct {
	// namesAt holds the variables that each call of env() has read.
	namesAt map[diag.Range][]string
	// reads holds every variable that was read, and whether its value names files of this machine.
	reads  map[string]bool
	seen   map[envCall]bool
	values []*envValue
	// flagFiles are the texts of --var that were evaluated.
	flagFiles []*diag.File
	mask      *redact.Mask
}

// envValue is the value of an attribute, or of one entry of it, that may hold the results of env().
type envValue struct {
	cty.Value
	calls []envCall
	at    diag.Range
	use   valueUse
}

// valueUse is what a policy takes a value for.
type valueUse uint8

const (
	asText valueUse = iota
	asPath
)

func (v value) usedAs(use valueUse) value {
	if v.fromEnv != nil {
		v.fromEnv.use = use
	}
	return v
}

// readVariable returns a variable of the caller's, and records where it is read.
func (s *scope) readVariable(name string, at diag.Range) string {
	text, trace := s.Host.Env[name], &s.trace
	if s.assumed != nil {
		s.readsVariable = s.readsVariable || len(name) > 1 || strings.ContainsFunc(name, unicode.IsLetter)
		return ""
	} else if s.src.preset {
		return text
	}
	if trace.reads == nil {
		trace.namesAt, trace.reads, trace.seen = map[diag.Range][]string{}, map[string]bool{}, map[envCall]bool{}
	}
	if _, known := trace.reads[name]; !known {
		trace.reads[name] = namesFiles(text, s.src.localDir)
	}
	if call := (envCall{at: at, name: name}); !trace.seen[call] {
		trace.seen[call], trace.namesAt[at] = true, append(trace.namesAt[at], name)
	}
	return text
}

// namesFiles reports whether text is a path of this machine, or a list of them, rather than a secret.
// An absolute path need not exist, as long as its first directory does.
func namesFiles(text, dir string) bool {
	return text != "" && !slices.ContainsFunc(filepath.SplitList(text), func(name string) bool {
		if strings.HasPrefix(name, "~/") {
			return false
		} else if rest, absolute := strings.CutPrefix(name, "/"); absolute {
			first, _, _ := strings.Cut(strings.TrimLeft(rest, "/"), "/")
			name = "/" + first
		} else {
			name = filepath.Join(dir, name)
		}
		kind, err := host.Disk().Kind(name)
		return err != nil || kind == host.Missing
	})
}

// track records that a value goes into the policy, if it may hold the results of env().
func (s *scope) track(v value, calls []envCall) value {
	if len(calls) > 0 {
		for _, call := range calls {
			s.spend(v.at, 1+len(s.trace.namesAt[call.at]))
		}
		v.fromEnv = &envValue{Value: v.Value, calls: calls, at: v.at}
		s.trace.values = append(s.trace.values, v.fromEnv)
	}
	return v
}

// copiesIn returns the variables that may be secret and may be part of a value.
func (l *Loader) copiesIn(v *envValue) (copies []EnvCopy) {
	for _, call := range v.calls {
		names, evaluated := l.trace.namesAt[call.at]
		if !evaluated {
			names = []string{call.name}
		}
		for _, name := range names {
			holds := evaluated && l.Host.Env[name] != "" && (v.use != asPath || !l.trace.reads[name])
			startsPath := v.use == asPath && !call.afterText
			if !slices.Contains(publicVariables, name) && (holds || !startsPath) {
				copies = append(copies, EnvCopy{Name: name, Read: call.at, Entry: v.at, Contains: holds})
			}
		}
	}
	return copies
}

// EnvCopies returns each way for a variable of the caller's to become part of what has been
// loaded, whether or not it is set. Public variables, such as HOME, are left out, and so is
// one that starts a path, unless it is set to something that names no file.
func (l *Loader) EnvCopies() (copies []EnvCopy) {
	index := map[envCall]int{}
	for _, v := range l.trace.values {
		for _, found := range l.copiesIn(v) {
			key := envCall{at: found.Read, name: found.Name}
			if i, known := index[key]; !known {
				index[key], copies = len(copies), append(copies, found)
			} else if found.Contains && !copies[i].Contains {
				copies[i] = found
			}
		}
	}
	return copies
}

// Mask hides the values of the caller's variables, and the words that the policy makes of them.
// It is nil until [Loader.Finish], and if there are none.
func (l *Loader) Mask() *redact.Mask { return l.trace.mask }

// maskSecrets makes every message about the loader's files show "${NAME}" for the value of a variable.
func (l *Loader) maskSecrets() {
	// Hiding anything shorter would garble messages, and protect nothing.
	const shortestSecret = 4
	secrets := map[string]string{}
	hide := func(text, name string) {
		if len(text) >= shortestSecret {
			// A host's name is shown in lower case.
			for _, spelling := range []string{text, strings.ToLower(text)} {
				secrets[spelling] = min(cmp.Or(secrets[spelling], "${"+name+"}"), "${"+name+"}")
			}
		}
	}
	for name, namesFiles := range l.trace.reads {
		if !namesFiles && !slices.Contains(publicVariables, name) {
			hide(l.Host.Env[name], name)
			hide(strings.ToUpper(l.Host.Env[name]), name)
		}
	}
	// Functions, quoting and the cleaning of paths change a value, but seldom its words.
	for _, v := range l.trace.values {
		copies := l.copiesIn(v)
		if i := slices.IndexFunc(copies, func(c EnvCopy) bool { return c.Contains && !l.trace.reads[c.Name] }); i >= 0 {
			eachText(v.Value, func(text string) {
				for word := range strings.FieldsFuncSeq(text, endsWord) {
					hide(word, copies[i].Name)
				}
			})
		}
	}
	if len(secrets) == 0 {
		return
	}
	// What the files spell out is no secret of the environment's.
	for _, src := range l.files {
		for word := range strings.FieldsFuncSeq(string(src.Text), endsWord) {
			delete(secrets, word)
		}
	}
	l.trace.mask = redact.NewMask(secrets)
	for _, src := range l.sources {
		src.Mask = l.trace.mask
	}
	for _, src := range l.copies {
		src.Mask = l.trace.mask
	}
	for _, file := range l.trace.flagFiles {
		file.Mask = l.trace.mask
	}
}

func endsWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// eachText calls found with the strings of a value, and the keys of its maps.
func eachText(v cty.Value, found func(string)) {
	if isString(v) {
		found(v.AsString())
	} else if v.IsKnown() && !v.IsNull() && v.CanIterateElements() {
		for key, element := range v.Elements() {
			eachText(key, found)
			eachText(element, found)
		}
	}
}
