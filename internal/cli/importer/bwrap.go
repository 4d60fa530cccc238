package importer

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/compile/bwrap"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// bwrapLine is the state of bubblewrap 0.12 as it goes through its options.
type bwrapLine struct {
	*draft
	// dir is where a relative source starts.
	dir string

	mounts          []mount
	links           []link
	overlaySources  []diag.Name
	hasProc, hasDev bool
	chdir           diag.Name

	privateNetwork, envCleared bool
}

// option is one of bwrap's. apply gets the option's own word, and then its arguments.
type option struct {
	arguments int
	apply     func(words []diag.Name)
}

func (d *draft) readBwrap() {
	b := &bwrapLine{draft: d, dir: d.symbols.cwd()}
	var words []diag.Name
	if !json.Valid(d.file.Text) && path.Ext(d.file.Name) != ".json" {
		words = b.readScript()
	} else if list, ok := d.parseJSON(); ok {
		if words = list.texts(); len(words) > 0 && path.Base(words[0].Text) == "bwrap" {
			words = words[1:]
		}
	}
	for i, word := range words {
		if word.Text == "--setenv" && i+2 < len(words) {
			d.conceal(words[i+2].At)
		}
	}
	if len(words) > bwrap.MaxArguments {
		d.fail(words[bwrap.MaxArguments].At, "there are more than the limit of %d arguments", bwrap.MaxArguments)
	}
	if d.problems.Reaches(diag.Error) {
		return
	}
	b.applyOptions(words)
	b.addMounts()
	b.addEnvironment()
	// The baseline grants files that the line may not.
	d.policy.Baseline = policy.Switch{Set: true}
	d.policy.AllowNetwork = policy.Switch{Set: !b.privateNetwork, On: !b.privateNetwork}
}

// applyOptions goes up to the command, which is no part of a policy.
func (b *bwrapLine) applyOptions(words []diag.Name) {
	options := b.options()
	for len(words) > 0 && words[0].Text != "--" {
		first := words[0]
		known, found := options[first.Text]
		switch {
		case !found && strings.HasPrefix(first.Text, "-"):
			b.problems.Add(diag.Errorf(first.At, "unknown option %q", first.Text).Suggesting(first.Text, slices.Sorted(maps.Keys(options))))
			return
		case !found:
			// A word that the script does not spell out is taken for the command if it is the last, or the script's own argument.
			optionsFollow := slices.ContainsFunc(words, func(w diag.Name) bool { return w.Text == "--" || options[w.Text].apply != nil })
			isCommand := len(words) == 1 || b.symbols.isArgument(first.Text) || b.symbols.isArgument(words[1].Text) && b.isQuoted(first.At)
			if !b.symbols.occurIn(first.Text) || strings.Contains(first.Text, "/") || isCommand && !optionsFollow {
				return
			}
			if b.loses(first.At, "%s may contain options, which cannot be read", first.Text); !optionsFollow {
				return
			}
		case len(words) <= known.arguments:
			b.fail(first.At, "%s takes %d arguments", first.Text, known.arguments)
			return
		default:
			known.apply(words[:1+known.arguments])
		}
		words = words[1+known.arguments:]
	}
}

func (b *bwrapLine) isQuoted(at diag.Range) bool { return b.file.Text[at.Start.Byte] == '"' }

func (b *bwrapLine) options() map[string]option {
	all := map[string]option{}
	add := func(names string, arguments int, apply func([]diag.Name)) {
		for name := range strings.FieldsSeq(names) {
			all["--"+name] = option{arguments, apply}
		}
	}
	leftOut := func(why string) func([]diag.Name) {
		return func(w []diag.Name) { b.differs(w[0].At, "%s is left out: %s", w[0].Text, why) }
	}
	lost := func(why string) func([]diag.Name) {
		return func(w []diag.Name) { b.loses(w[0].At, "%s is left out: %s", w[0].Text, why) }
	}

	// cordonc does these for every command, or they change nothing that it can reach.
	add(`unshare-user unshare-user-try unshare-ipc unshare-pid unshare-uts unshare-cgroup unshare-cgroup-try
		new-session die-with-parent as-pid-1 level-prefix not-a-security-boundary`, 0, func([]diag.Name) {})
	add("cap-drop", 1, func([]diag.Name) {})

	add("unshare-all unshare-net share-net", 0, func(w []diag.Name) { b.privateNetwork = w[0].Text != "--share-net" })
	add("disable-userns assert-userns-disabled", 0, func([]diag.Name) { b.noUserNamespaces = true })
	add("chdir", 1, func(w []diag.Name) { b.chdir = w[1] })
	add("clearenv", 0, func([]diag.Name) { b.clearEnv() })
	add("setenv", 2, func(w []diag.Name) { b.setEnv(w[1], w[2].Text) })
	add("unsetenv", 1, func(w []diag.Name) { b.unsetEnv(w[1]) })

	add("bind bind-try ro-bind ro-bind-try dev-bind dev-bind-try", 2, b.bind)
	add("tmpfs", 1, func(w []diag.Name) { b.cover(mount{kind: policy.Tmpfs, to: b.destination(w[1])}) })
	add("proc dev mqueue", 1, b.special)
	add("dir", 1, b.makeDir)
	add("symlink", 2, func(w []diag.Name) { b.links = append(b.links, link{w[1].Text, b.destination(w[2])}) })
	add("remount-ro", 1, b.remountReadOnly)
	add("file bind-data ro-bind-data bind-fd ro-bind-fd", 2, b.fromDescriptor)
	add("overlay-src", 1, func(w []diag.Name) { b.overlaySources = append(b.overlaySources, w[1]) })
	add("tmp-overlay ro-overlay", 1, b.overlay)
	add("overlay", 3, b.overlay)
	add("size", 1, b.limitTmpfs)

	add("perms", 1, leftOut("a policy sets no modes"))
	add("chmod", 2, leftOut("a policy sets no modes"))
	add("uid gid", 1, leftOut("the command keeps the caller's ids"))
	add("hostname", 1, leftOut("a policy cannot set the hostname"))
	add("cap-add", 1, leftOut("the command has no capabilities"))
	add("argv0 lock-file sync-fd block-fd userns-block-fd info-fd json-status-fd", 1, leftOut("it concerns the launch, and not the policy"))
	add("seccomp add-seccomp-fd", 1, lost("a compiled filter cannot be read; write its rules in a syscalls block"))
	add("args", 1, lost("the options in a descriptor cannot be read"))
	add("userns userns2 pidns", 1, lost("a policy cannot join a namespace"))
	add("exec-label file-label", 1, lost("a policy has no SELinux labels"))
	return all
}

func (b *bwrapLine) limitTmpfs(words []diag.Name) {
	size, err := strconv.ParseInt(words[1].Text, 10, 64)
	if err != nil || size <= 0 {
		b.loses(words[1].At, "--size is left out: this is not a number of bytes")
		return
	}
	b.differs(words[0].At, "the lowest --size applies to every tmpfs")
	if limit := &b.policy.Limits.TmpfsSize; limit.Value == 0 || policy.Bytes(size) < limit.Value {
		limit.Value, limit.At = policy.Bytes(size), words[1].At
	}
}

// conceal keeps a value out of the excerpts in messages.
func (d *draft) conceal(at diag.Range) { d.file.Conceal(at.Start.Byte, at.End.Byte) }
