package gitinfo

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cordonc/cordonc/host"
)

// MaxEditedConfig is the size of the largest configuration that a [Bookkeeper] judges.
const MaxEditedConfig = 1 << 20

// Bookkeeper judges the changes that one sandbox makes to a repository's configuration. It allows only
// listed keys with listed values: none that makes git run a program, or redirects a remote that the user has.
type Bookkeeper struct {
	Host host.Host
	// File is the host's name for the configuration.
	File string
	// Changeable reports whether the sandbox can change anything at or under a path of the host.
	Changeable func(path string) bool

	// accepted is the last text that was allowed. Any other comes from the host.
	accepted string
	// followed has the remote that the host gave each branch, so that unsetting one does not free it.
	followed map[string]string
	// added has the URL of each remote that the sandbox has added, and so may change or remove.
	added map[string]string
}

// Check returns nil if after may replace before, and then takes it that it does. The error names a key, and never a value.
func (b *Bookkeeper) Check(before, after string) error {
	old, err := parseExactly(before)
	if err != nil {
		return err
	}
	next, err := parseExactly(after)
	if err != nil {
		return err
	}
	e := edit{Bookkeeper: b, remotes: map[string][]string{}, urls: map[string]string{}}
	if err := e.survey(old); err != nil {
		return err
	}
	if b.followed == nil {
		b.followed = map[string]string{}
	}
	if before != b.accepted {
		for _, s := range old {
			if kind, branch := s.kind(); kind == "branch.*.remote" && s.value != "." {
				b.followed[branch] = s.value
			}
		}
	}
	for _, s := range next {
		if kind, name := s.kind(); kind == "remote.*.url" {
			e.urls[name] = s.value
		}
	}
	if err := e.compare(old, next); err != nil {
		return err
	}
	added := map[string]string{}
	for name, url := range e.urls {
		if e.owns(name) {
			added[name] = url
		}
	}
	b.added, b.accepted = added, after
	return nil
}

// Added returns the URL of each remote that the sandbox has added.
func (b *Bookkeeper) Added() map[string]string { return maps.Clone(b.added) }

// survey finds the remotes and work trees, from own and every other file that git may read with it.
func (e *edit) survey(own config) error {
	g, dir := gatherer{reader: newReader(e.Host)}, path.Dir(e.File)
	g.parsed[e.File] = own
	files := slices.Concat([]string{e.File, dir + "/config.worktree"}, userConfigs(e.Host), systemConfigs(e.Host))
	e.trees = []string{path.Dir(dir)}
	if tree := own.last("core.worktree"); tree != "" {
		e.trees[0] = from(dir, tree)
	}
	for _, worktree := range g.subdirs(dir + "/worktrees") {
		files = append(files, worktree+"/config.worktree")
		if dotGit, err := read(e.Host, worktree+"/gitdir"); err == nil {
			e.trees = append(e.trees, path.Dir(from(worktree, string(dotGit))))
		}
	}
	for i := 0; i < len(files); i++ {
		for _, s := range g.config(files[i]) {
			if kind, name := s.kind(); kind == "remote.*.url" || kind == "remote.*.pushurl" || kind == "remote.*.vcs" {
				e.remotes[name] = append(e.remotes[name], s.value)
			} else if kind == "remote.pushdefault" || kind == "branch.*.pushremote" {
				e.pushedTo = append(e.pushedTo, s.value)
			} else if s.isInclude() {
				g.add(&files, g.included(files[i], s)...)
			}
		}
	}
	return g.err
}

// kind returns the key with "*" in place of its subsection, and the subsection.
func (s setting) kind() (kind, subsection string) {
	first, last := strings.IndexByte(s.key, '.'), strings.LastIndexByte(s.key, '.')
	if first == last {
		return s.key, ""
	}
	return s.key[:first] + ".*" + s.key[last:], s.key[first+1 : last]
}

// edit is one change that is being judged.
type edit struct {
	*Bookkeeper
	// remotes are from before the change, and urls from after it.
	remotes map[string][]string
	urls    map[string]string
	// pushedTo are the remotes that the user has chosen for pushes, which need not exist.
	pushedTo []string
	// trees are the work trees, in each of which a relative URL means another directory.
	trees []string
}

// owns reports whether a remote is new, or as the sandbox added it.
func (e edit) owns(remote string) bool {
	url, added := e.added[remote]
	return len(e.remotes[remote]) == 0 || added && slices.Equal(e.remotes[remote], []string{url})
}

// compare requires that the settings which are not free stay as they are, in their order, and that the free ones are valid.
func (e edit) compare(old, next config) error {
	had := map[setting]bool{}
	for _, s := range old {
		had[s] = true
	}
	for _, s := range next {
		// Git would take the name for a path in the work tree, and run the hooks that it finds there.
		if kind, _ := s.kind(); kind == "branch.*.remote" && e.added[s.value] != "" && e.urls[s.value] == "" {
			return fmt.Errorf("%q would name a remote that is gone", s.key)
		}
		if !had[s] {
			if why := e.objection(s); why != "" {
				return fmt.Errorf("%q %s", s.key, why)
			}
		}
	}
	fixed := func(c config) config { return slices.DeleteFunc(slices.Clone(c), e.isFree) }
	old, next = fixed(old), fixed(next)
	if len(next) > len(old) {
		old, next = next, old
	}
	for i, s := range old {
		if i == len(next) || s != next[i] {
			return fmt.Errorf("%q cannot be removed, repeated or moved", s.key)
		}
	}
	return nil
}

// isFree reports whether a setting may come and go.
func (e edit) isFree(s setting) bool {
	kind, _ := s.kind()
	return kind == "branch.*.remote" || e.objection(s) == ""
}

const (
	boolean  = `(?i:true|false|yes|no|on|off|0|1)`
	oneLine  = `[^\x00-\x1f\x7f]*`
	refName  = `[^\x00-\x20\x7f:^~?\[\\-][^\x00-\x20\x7f:^~?\[\\]*`
	hostName = `(?:\w[\w.-]*@)?(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])`
	urlPath  = `[\w./~+%@=,-]*`
)

// plainValues has the values allowed for each key that needs no other check.
var plainValues = map[string]string{
	"branch.*.merge": refName, "branch.*.rebase": boolean + "|merges|interactive", "branch.*.description": `[^\x00-\x08\x0b-\x1f\x7f]*`,
	"branch.*.vscode-merge-base": refName, "branch.*.gh-merge-base": refName, "branch.autosetupmerge": boolean + "|always|inherit|simple",
	"remote.*.tagopt": "--tags|--no-tags", "remote.*.prune": boolean,
	"user.name": oneLine, "user.email": oneLine, "author.name": oneLine, "author.email": oneLine, "committer.name": oneLine, "committer.email": oneLine,
	"pull.rebase": boolean + "|merges|interactive", "pull.ff": boolean + "|only", "fetch.prune": boolean,
	"push.default": "nothing|simple|current", "push.autosetupremote": boolean,
	"merge.ff": boolean + "|only", "merge.conflictstyle": "merge|diff3|zdiff3", "rerere.enabled": boolean,
	"rebase.autostash": boolean, "rebase.autosquash": boolean, "rebase.updaterefs": boolean,
	"core.autocrlf": boolean + "|input", "core.eol": "lf|crlf|native", "core.filemode": boolean, "core.quotepath": boolean,
	"lfs.repositoryformatversion": "0", "lfs.*.access": "basic", "lfs.*.locksverify": boolean,
	"init.defaultbranch": refName, "color.ui": boolean + "|auto|always|never", "advice.detachedhead": boolean,
}

// compiled keeps the expressions from slowing the start of every run.
var compiled sync.Map

// matches reports whether an expression matches the whole text.
func matches(expression, text string) bool {
	known, found := compiled.Load(expression)
	if !found {
		known, _ = compiled.LoadOrStore(expression, regexp.MustCompile(`^(?:`+expression+`)$`))
	}
	return known.(*regexp.Regexp).MatchString(text)
}

// objection says why a setting cannot be added, or returns "".
func (e edit) objection(s setting) string {
	kind, name := s.kind()
	switch kind {
	case "remote.*.url":
		return e.urlObjection(name, s.value)
	case "remote.*.fetch":
		from, to, _ := strings.Cut(strings.TrimPrefix(s.value, "+"), ":")
		if !matches(refName, from) || !matches(refName, to) || !strings.HasPrefix(to, "refs/remotes/"+name+"/") || !isRemoteName(name) ||
			strings.Contains(to, "..") || strings.Count(from, "*") != strings.Count(to, "*") {
			return "can fetch only into that remote's own refs/remotes"
		}
	case "branch.*.remote":
		if s.value != "." && (e.urls[s.value] == "" && len(e.remotes[s.value]) == 0) {
			return "must be the name of a remote"
		}
		if !e.mayFollow(name, s.value) {
			return "would send the branch's pushes and pulls to another remote"
		}
	default:
		if values, listed := plainValues[kind]; !listed {
			return "is not among the settings that are known to run no program and to redirect nothing"
		} else if s.bare || !matches(values, s.value) {
			return "cannot have that value"
		}
	}
	return ""
}

// mayFollow reports whether a branch can be set to a remote. An earlier run may have unset or deleted any branch,
// so the main one is known by its name.
func (e edit) mayFollow(branch, remote string) bool {
	switch had := e.followed[branch]; {
	case remote == had, remote == ".":
		return true
	case remote == "origin":
		return had == "" || !e.owns(remote)
	case had != "":
		return false
	}
	return branch != "main" && branch != "master" || len(e.remotes) == 1 && len(e.remotes[remote]) > 0
}

// takesOver reports whether git would use a new remote of that name unasked, in place of one of the user's.
func (e edit) takesOver(remote string) bool {
	if remote != "origin" {
		return slices.Contains(e.pushedTo, remote)
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(e.remotes)), func(other string) bool { return !e.owns(other) })
}

// isRemoteName refuses what could be taken for a URL or a path, which the remote would then stand in for.
func isRemoteName(name string) bool { return matches(`[\pL\pN_][\pL\pN_.-]*`, name) }

func (e edit) urlObjection(remote, url string) string {
	local := strings.TrimPrefix(url, "file://")
	switch {
	case !e.owns(remote):
		return "would redirect a remote that exists"
	case e.takesOver(remote):
		return "would become the default for pushes"
	case !isRemoteName(remote):
		return "needs a remote whose name has only letters, digits, dots, hyphens and underscores"
	case matches(`(?:https?|ssh|git)://`+hostName+`(?::\d+)?(?:/`+urlPath+`)?|`+hostName+`:/?[\w~.]`+urlPath, url):
		return ""
	case !matches(`(?:/|\.\./)[^\x00-\x1f\x7f:%]*`, local) || local != url && local[0] != '/' || path.Clean(local) != strings.TrimSuffix(local, "/"):
		return "must be an https, http, ssh or git URL without a password, or a plain path outside the project"
	}
	for _, tree := range e.trees {
		// Git also tries the name with ".git".
		if dir := from(tree, path.Clean(local)); e.Changeable(dir) || e.Changeable(dir+".git") {
			return "names a directory that the sandbox can write, whose hooks a push would run"
		}
	}
	return ""
}

// The grammar of git-config(1).
const (
	escape      = `\\[ntb"\\\n]`
	comment     = `[#;][^\n]*`
	header      = `\[[A-Za-z0-9.-]+(?:[ \t]+"(?:[^"\\\n]|\\[^\n])*")?\]`
	value       = `(?:[^"\\\n#;]|` + escape + `|"(?:[^"\\\n]|` + escape + `)*")*(?:` + comment + `)?`
	assignment  = `[A-Za-z][A-Za-z0-9-]*[ \t]*(?:=` + value + `)?`
	wholeConfig = `(?:[ \t\n]|` + header + `|(?:` + comment + `|` + assignment + `)\n)*`
)

// parseExactly is parseConfig for text that git reads without an error, and in the same way.
func parseExactly(text string) (config, error) {
	if len(text) > MaxEditedConfig {
		return nil, fmt.Errorf("it is larger than the limit of %d bytes", MaxEditedConfig)
	}
	plain := strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	if strings.ContainsAny(plain, "\x00\r") || !matches(wholeConfig, plain+"\n") {
		return nil, errors.New("it has a line that git would refuse, or could read in two ways")
	}
	settings := parseConfig(text)
	if len(settings) > maxSettings || slices.ContainsFunc(settings, func(s setting) bool { return len(s.key) >= maxSection || s.key[0] == '.' }) {
		return nil, errors.New("it has too many settings, or one with too long a name or with no section")
	}
	return settings, nil
}
