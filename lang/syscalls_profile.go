package lang

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/spelling"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// profile loads the seccomp profile that a syscalls block names.
func (s *scope) profile(name string, at diag.Range) (loaded policy.Policy) {
	shown, located, saved, problem := s.findProfile(name, at)
	if problem != nil {
		s.report(problem...)
		return loaded
	}
	s.spend(at, len(saved)/2)
	file, problems := policyfile.Decode(shown, saved)
	file.UsedAt = at
	if problems == nil && !mentions(file, `"defaultAction"`) {
		// Nothing of it is quoted, as it may be any file at all.
		problems.Add(diag.Errorf(at, "%s is not a seccomp profile: it has no defaultAction", shown).
			WithHint("from an OCI config.json, take the object at linux.seccomp"))
	} else if problems == nil {
		problems = policyfile.CheckJSON(file)
	}
	if s.report(problems...); problems != nil {
		return loaded
	}
	reader := profileReader{scope: s}
	reader.readProfile(jsonPart{file, 0, file.Text})
	loaded.Syscalls = reader.Set
	onHost := filepath.ToSlash(located)
	if dir := s.onHost(filepath.Dir(located)); dir != "" && s.filesAreOnHost() {
		onHost = path.Join(dir, filepath.Base(located))
		loaded.Sources = []policy.Path{{Text: onHost, At: diag.Range{File: file}}}
	}
	if remote.IsAddress(shown) {
		loaded.Sources = s.lockSources(s.src.localDir)
	}
	loaded.Syscalls.Profiles = []diag.Name{{Text: onHost, At: at}}
	s.report(loaded.Validate()...)
	return loaded
}

// findProfile returns what messages call a profile, the absolute path of the file or of its vendored copy, and its content.
func (s *scope) findProfile(name string, at diag.Range) (shown, located string, saved []byte, problem diag.List) {
	if remote.IsInRepository(name, s.src.origin()) && !filepath.IsAbs(name) {
		shared, err := s.readShared(name, s.src)
		if err != nil {
			return "", "", nil, diag.List{sharedProblem("profile", at, err)}
		}
		return shared.Address(), shared.copy, shared.saved, nil
	}
	shown, located, err := s.findFile(name)
	if err == nil {
		saved, err = s.read(located, true)
	}
	if err != nil {
		problem.Add(diag.Errorf(at, "cannot read the profile %q: %v", name, policyfile.Cause(err)).
			WithHint("a relative path starts at the directory of %s", s.src.Name))
	}
	return shown, located, saved, problem
}

// jsonPart is a JSON value and where it starts in its file.
type jsonPart struct {
	file  *diag.File
	start int
	text  []byte
}

func (p jsonPart) at() diag.Range { return p.file.Span(p.start, p.start+len(p.text)) }

// find returns the first place within p that spells text, or else p.
func (p jsonPart) find(text []byte) jsonPart {
	if offset := bytes.Index(p.text, text); offset >= 0 {
		return jsonPart{p.file, p.start + offset, text}
	}
	return p
}

func (p jsonPart) word(word string) diag.Range { return p.find([]byte(strconv.Quote(word))).at() }

// profileReader reads the profiles of Docker, Podman and OCI, as for a process with no capabilities.
type profileReader struct {
	*scope
	sysrule.Set
}

// jsonFields maps the keys of an object to where their values go. A key mapped to nil is ignored.
type jsonFields map[string]any

// object decodes a JSON object. As in the runtimes, the case of a key does not matter.
func (r *profileReader) object(p jsonPart, fields jsonFields) (ok bool) {
	var values map[string]json.RawMessage
	if json.Unmarshal(p.text, &values) != nil {
		r.report(diag.Errorf(p.at(), "a seccomp profile needs a JSON object here"))
		return false
	}
	known, seen := slices.Sorted(maps.Keys(fields)), map[int]bool{}
	ok = true
	for _, key := range slices.Sorted(maps.Keys(values)) {
		index := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, key) })
		switch {
		case index < 0:
			r.unknownKey(p, key, known)
		case seen[index]:
			r.report(diag.Errorf(p.word(key), "the key %q is set twice", known[index]))
		case fields[known[index]] != nil:
			seen[index] = true
			if wrong, failed := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(values[key], fields[known[index]])); failed {
				r.report(diag.Errorf(p.word(key), "%s cannot take this %s", key, wrong.Value))
				ok = false
			}
		}
	}
	return ok
}

// unknownKey refuses a misspelt key, whose restriction runtimes would drop. Any other may be an annotation.
func (r *profileReader) unknownKey(p jsonPart, key string, known []string) {
	r.spend(diag.Range{File: p.file}, len(p.text)/bytesPerStep+len(key)*len(known))
	if meant := spelling.Closest(key, known); meant != "" && meant != "comment" {
		r.report(diag.Errorf(p.word(key), "a seccomp profile has no key %q", key).WithHint("did you mean %q?", meant))
	} else if meant == "" {
		r.warnings.Add(diag.Warningf(p.word(key), "the key %q is not known, and is ignored", key))
	}
}

func (r *profileReader) readProfile(p jsonPart) {
	var fallback profileAction
	var entries []json.RawMessage
	if !r.object(p, jsonFields{
		"defaultAction": &fallback.name, "defaultErrnoRet": &fallback.errnoRet, "defaultErrno": &fallback.errno, "syscalls": &entries,
		// Only the native ABI is ever allowed, and no flag restricts the command.
		"architectures": nil, "archMap": nil, "flags": nil, "listenerPath": nil, "listenerMetadata": nil, "comment": nil,
	}) {
		return
	}
	if fallback.name == "" {
		r.report(diag.Errorf(p.at(), "the profile has no defaultAction").WithHint("from an OCI config.json, take the object at linux.seccomp"))
		return
	}
	r.Default = r.rule(fallback, p.word("defaultAction"))
	for _, text := range entries {
		entry := p.find(text)
		r.readEntry(entry)
		read := entry.start + len(entry.text) - p.start
		p.start, p.text = p.start+read, p.text[read:]
	}
	r.warnOfConflicts()
}

// profileAction is an action with its errno, by number or, in Podman's profiles, by name.
type profileAction struct {
	name, errno string
	errnoRet    *uint64
}

func (r *profileReader) rule(a profileAction, at diag.Range) sysrule.Rule {
	rule := sysrule.Rule{Action: sysrule.Kill, FromProfile: true, At: at}
	switch a.name {
	case "SCMP_ACT_ALLOW":
		rule.Action = sysrule.Allow
	case "SCMP_ACT_LOG":
		rule.Action = sysrule.Log
	case "SCMP_ACT_ERRNO":
		rule.Action, rule.Errno = sysrule.Deny, sysrule.Value(a.errno)
		if a.errno == "" && a.errnoRet != nil {
			rule.Errno = decimal(*a.errnoRet)
		}
	case "SCMP_ACT_KILL", "SCMP_ACT_KILL_THREAD", "SCMP_ACT_KILL_PROCESS":
	case "SCMP_ACT_TRAP":
		r.warnings.Add(diag.Warningf(at, "%s is read as kill, so the command cannot catch the signal", a.name))
	case "SCMP_ACT_TRACE", "SCMP_ACT_NOTIFY":
		rule.Action, rule.Errno = sysrule.Deny, "ENOSYS"
		r.warnings.Add(diag.Warningf(at, "%s is read as deny with ENOSYS, as when no tracer or listener is there", a.name))
	default:
		r.suggest(diag.Errorf(at, "%q is not a seccomp action", a.name), a.name,
			[]string{"SCMP_ACT_ALLOW", "SCMP_ACT_LOG", "SCMP_ACT_ERRNO", "SCMP_ACT_KILL_PROCESS"})
	}
	return rule
}

func decimal(n uint64) sysrule.Value { return sysrule.Value(strconv.FormatUint(n, 10)) }

// warnOfConflicts points out the denials that cordonc enforces, but that runtimes lose to an entry that allows the whole call.
func (r *profileReader) warnOfConflicts() {
	allowed := map[string]sysrule.Rule{}
	for _, rule := range r.Rules {
		if !rule.Action.Blocks() && len(rule.Args) == 0 {
			allowed[rule.Name] = rule
		}
	}
	for _, rule := range r.Rules {
		other, found := allowed[rule.Name]
		if found && rule.Action.Blocks() && cmp.Or(rule.Arch, other.Arch) == cmp.Or(other.Arch, rule.Arch) {
			r.warnings.Add(diag.Warningf(rule.At, "%s is both allowed and blocked; here the block wins, which in a runtime it may not", rule.Name).
				WithRelated(other.At, "allowed here"))
		}
	}
}
