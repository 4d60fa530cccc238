package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// isSystem reports whether a grant is one of the baseline's many read-only ones, which would crowd the tree.
func isSystem(r *policy.Resolved, grant policy.ResolvedGrant) bool {
	return grant.Origin == policy.FromBaseline && grant.Kind == policy.ReadOnly && r.Look(grant.Path).Access == policy.CanRead
}

func systemEntries(r *policy.Resolved) (entries []Entry) {
	if !r.Baseline {
		return []Entry{{Subject: "the system's files", Effect: "not granted", At: r.Policy.Baseline.At}}
	}
	for _, grant := range r.Grants {
		if isSystem(r, grant) {
			entries = append(entries, Entry{Subject: grant.Path, Effect: "read-only", Implied: true, At: grant.At})
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return len(a.Subject) - len(b.Subject) })
	return entries
}

func fileEntries(r *policy.Resolved) []Entry {
	shorten := r.Shortener()
	var tree, floating []Entry
	for _, grant := range r.Grants {
		if !isSystem(r, grant) {
			tree = append(tree, Entry{Subject: grant.Path, Effect: grantEffect(r, grant, shorten), Implied: grant.Origin == policy.FromBaseline, At: grant.At})
		}
	}
	for _, rule := range r.Rules {
		entry := Entry{Subject: rule.String(), At: rule.Entry.At}
		entry.Effect = [...]string{policy.EffectDeny: "denied", policy.EffectExcept: "exempt from its deny", policy.EffectDenyWrite: "never writable"}[rule.Effect]
		if rule.Git == policy.GitConfigFile {
			entry.Effect = "read-only, but for git's bookkeeping under run"
		}
		switch {
		case rule.Git == policy.GitLockFile:
		case rule.Reserved && (!rule.IsLiteral() || rule.File == host.Missing):
		case rule.Floats:
			floating = append(floating, entry)
		case rule.Cause != policy.PolicyFile:
			tree = append(tree, entry)
		case slices.ContainsFunc(r.Names(rule.Anchor), func(name string) bool { return r.Look(name).Granted == policy.CanWrite }):
			entry.Implied = true
			tree = append(tree, entry)
		}
	}
	slices.SortStableFunc(tree, func(a, b Entry) int { return paths.Compare(a.Subject, b.Subject) })
	var above []string
	for i, entry := range tree {
		above = slices.DeleteFunc(above, func(dir string) bool { return dir == entry.Subject || !paths.Within(entry.Subject, dir) })
		tree[i].Subject, tree[i].Depth = shorten(entry.Subject), len(above)
		above = append(above, entry.Subject)
	}
	return append(tree, floating...)
}

func grantEffect(r *policy.Resolved, grant policy.ResolvedGrant, shorten func(string) string) string {
	effect := [...]string{
		policy.ReadOnly: "read-only", policy.ReadWrite: "read-write", policy.Tmpfs: "private and empty", policy.Socket: "socket",
		policy.Device: "device", policy.FreshProc: "its own processes", policy.FreshDev: "standard devices",
	}[grant.Kind]
	if grant.Renames() {
		effect += " view of " + shorten(grant.Source)
	}
	if view := r.Look(grant.Path); view.Access < view.Granted {
		effect += ", but under " + view.Rule.Effect.String()
	}
	return effect
}

// hostEntries are those that need a proxy, unless the network is shared.
func hostEntries(r *policy.Resolved, byAddress Status) []Entry {
	isName := func(rule *hostmatch.Rule) bool { return rule.Name != "" }
	entries := nameEntries(r.Policy.AllowHosts, "allowed")
	for i, rule := range r.Network.Allow.List {
		entries[i].Status = lists.Either(isName(rule) || rule.IsLoopback(), "", byAddress)
	}
	entries = append(entries, nameEntries(r.Policy.PrivateHosts, "may have a private address")...)
	if r.Network.AnyHost {
		entries = append(entries, Entry{Subject: lists.Either(r.Network.Shared(), "any host", lists.Either(len(r.Policy.Endpoints) == 0, "any host not denied", "any other host not denied")), Effect: "allowed", At: r.Policy.AllowNetwork.At})
		entries[len(entries)-1].Status = lists.Either(slices.ContainsFunc(slices.Concat(r.Network.Deny.List, r.Network.Endpoints.List), isName), "", byAddress)
	}
	return entries
}

func portEntries(r *policy.Resolved, listening Status) (entries []Entry) {
	for _, port := range r.Network.LoopbackPorts {
		entries = append(entries, Entry{Subject: hostmatch.Localhost(port.Number).String(), Effect: "allowed", At: port.At})
	}
	for _, port := range r.Network.ListenPorts {
		effect := lists.Either(r.Network.Publishes(port.Number), "reachable from other machines", "reachable from your machine")
		entries = append(entries, Entry{Subject: fmt.Sprint("port ", port.Number), Effect: effect, At: port.At, Status: listening})
	}
	return entries
}

func deniedHostEntries(r *policy.Resolved) []Entry {
	p := r.Policy
	entries := nameEntries(p.DenyHosts, "denied")
	if !r.Network.AnyHost {
		subject := lists.Either(len(p.AllowHosts)+len(p.DenyHosts)+len(p.Endpoints)+len(p.LoopbackPorts) == 0, "any host", "any other host")
		entries = append(entries, Entry{Subject: subject, Effect: "denied", At: p.AllowNetwork.At})
	}
	return entries
}

func nameEntries(names []diag.Name, effect string) []Entry {
	return lists.Map(names, func(name diag.Name) Entry { return Entry{Subject: name.Text, Effect: effect, At: name.At} })
}

// environmentEntries shows no value, which may be a secret.
func environmentEntries(r *policy.Resolved) []Entry {
	entries := nameEntries(r.Environment.Pass, "passed")
	for _, variable := range r.Environment.Set {
		entries = append(entries, Entry{Subject: variable.Name, Effect: "set", At: variable.At})
	}
	return append(entries, nameEntries(r.Policy.UnsetEnv, "unset")...)
}

func workingDirEntries(r *policy.Resolved) []Entry {
	return []Entry{{Subject: "working directory", Effect: r.Shortener()(r.WorkingDir), At: r.Policy.WorkingDir.At}}
}

func sessionEntries(r *policy.Resolved) []Entry {
	return []Entry{{Subject: "terminal session", Effect: lists.Either(r.NewSession, "its own", "the caller's"), At: r.Policy.NewSession.At}}
}

func syscallEntries(r *policy.Resolved) (entries []Entry) {
	written := r.Policy.Syscalls
	if r.Baseline {
		entries = append(entries, Entry{Subject: "the baseline's list", Effect: "deny"})
	}
	for _, rule := range written.Rules {
		if rule.FromProfile {
			continue
		}
		entry := Entry{Subject: rule.Name, Effect: rule.Action.String() + lists.Either(len(rule.Args) > 0, ", for some arguments", ""), At: rule.At}
		var excepted []string
		for _, exception := range rule.Except {
			excepted = append(excepted, exception.Text)
		}
		if excepted != nil && strings.HasPrefix(rule.Name, "@") {
			entry.Effect += ", except " + strings.Join(excepted, ", ")
		}
		entries = append(entries, entry)
	}
	entries = append(entries, nameEntries(written.Profiles, "profile")...)
	return append(entries, Entry{Subject: "any other", Effect: cmp.Or(written.Default.Action, sysrule.Allow).String(), At: written.Default.At})
}

func limitEntries(r *policy.Resolved) (entries []Entry) {
	for _, limit := range r.Limits.Each() {
		if limit.Value != 0 {
			entries = append(entries, Entry{Subject: limit.Name, Effect: limit.Text, At: limit.At})
		}
	}
	return entries
}

func expectEntries(r *policy.Resolved) (entries []Entry) {
	for _, e := range r.Policy.Expect {
		entries = append(entries, Entry{Subject: e.Subject.Text, Effect: e.Attribute(), At: e.Subject.At})
	}
	return entries
}

func askEntries(r *policy.Resolved) (entries []Entry) {
	ask, shorten := r.Policy.Ask, r.Shortener()
	put := lists.Either(ask.Popup.On, "put to the user in a popup", "put to the user")
	for _, root := range r.AskRoots {
		entries = append(entries, Entry{Subject: shorten(root.Path), Effect: put + ", unless granted", At: root.At})
	}
	if ask.ListDirs.On {
		entries = append(entries, Entry{Subject: "listing directories", Effect: "allowed", Depth: 1, At: ask.ListDirs.At})
	}
	for _, block := range ask.Paths {
		effect := fmt.Sprintf("read: %s, write: %s%s", block.Read, block.Write, lists.Either(block.OnlyDirs, ", for directories", ""))
		entries = append(entries, Entry{Subject: block.Match, Effect: effect, Depth: 1, At: block.At})
	}
	if r.Policy.AsksForHosts() {
		entries = append(entries, Entry{Subject: "any other host", Effect: put, At: ask.Block.At})
	}
	return entries
}

func elixirEntries(r *policy.Resolved) []Entry {
	code := r.Policy.Code.Elixir
	if !code.Block.Set {
		return nil
	}
	entries := []Entry{{Subject: "any function not listed", Effect: "refused by eval", At: code.Block.At}}
	for _, set := range code.Sets {
		entries = append(entries, Entry{Subject: "the set " + set.Text, Effect: "allowed", At: set.At})
	}
	list := code.Allowlist()
	for _, f := range code.Allow {
		effect := "refused: " + list.Decide(f.Call).Reason
		if reach := list.Reach(f.Call); reach != 0 {
			effect = fmt.Sprintf("allowed, up to taint %s", reach)
		}
		entries = append(entries, Entry{Subject: f.String(), Effect: effect, At: f.At})
	}
	for _, f := range code.Except {
		entries = append(entries, Entry{Subject: f.String(), Effect: "refused", At: f.At})
	}
	for _, helper := range code.Helpers {
		entries = append(entries, Entry{Subject: helper.Text, Effect: "trusted helper", At: helper.At})
	}
	if code.MaxTaint.Value != 0 {
		entries = append(entries, Entry{Subject: "max_taint", Effect: code.MaxTaint.Value.String(), At: code.MaxTaint.At})
	}
	return entries
}

func javaScriptEntries(r *policy.Resolved) []Entry {
	code := r.Policy.Code.JavaScript
	if !code.Block.Set {
		return nil
	}
	entries := append([]Entry{{Subject: "any module not listed", Effect: "refused by eval", At: code.Block.At}}, nameEntries(code.Modules, "allowed")...)
	if root := r.ScriptRoot(); root != "" {
		effect := "root, up to " + humanize.IBytes(uint64(code.Allowance()))
		entries = append(entries, Entry{Subject: r.Shortener()(root), Effect: effect, At: code.Root().At})
	}
	for _, rate := range code.Rates {
		entries = append(entries, Entry{Subject: rate.Module, Effect: fmt.Sprintf("%d uses in %v", rate.Count, rate.Per), At: rate.At})
	}
	if code.Teaching.On {
		entries = append(entries, Entry{Subject: "the language", Effect: "teaching subset", At: code.Teaching.At})
	}
	return entries
}
