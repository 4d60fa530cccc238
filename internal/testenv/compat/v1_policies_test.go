package compat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

type (
	read  = policy.Read
	write = policy.Write
)

// decides resolves a file for emacs on the reference host, and checks its verdicts.
func decides(t *testing.T, file string, want map[policy.Verdict][]policy.Query) *policy.Resolved {
	t.Helper()
	loaded, err := cordonc.Load(cordonc.Source{Files: []string{file}}, host.Reference(host.Linux, host.AMD64))
	must(t, err)
	resolved, problems := loaded.Resolve([]string{"emacs"}, policy.SearchAll)
	must(t, problems.Err())
	for verdict, queries := range want {
		for _, query := range queries {
			equal(t, fmt.Sprintf("%#v", query), resolved.Decide(query).Verdict, verdict)
		}
	}
	return resolved
}

func call(name string, args ...uint64) policy.Syscall { return policy.Syscall{Name: name, Args: args} }

func texts(names []diag.Name) string {
	var all []string
	for _, name := range names {
		all = append(all, name.Text)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func environment(r *policy.Resolved) []string {
	return r.Environment.Values(map[string]string{"APP_MODE": "a", "APP_DEBUG": "1", "OTHER": "1", "TERM": "dumb"})
}

func TestV1HCL(t *testing.T) {
	const afInet, afInet6, protReadWrite, protAll = 2, 10, 3, 7
	r := decides(t, "policy.hcl", map[policy.Verdict][]policy.Query{
		policy.Allow: {
			read("/srv/site/a"), read("/opt/node/bin"), read("~/notes/a"), read("/srv/site/keys/public"), read("/srv/site/drafts/ready"),
			read("/srv/site/uploads/index.html"), read("modules/share/a"), read("/srv/linux"), read("/srv/shared/a.txt"), read("/usr/bin/env"),
			write("/srv/site/uploads/a"), write("work/a"), write("/var/cache/app/a"), write("/scratch/a"), write("/data/a"), write("/srv/emacs/a"), write("/dev/fuse"),
			policy.Dial("/run/app/db.sock"),
			policy.Connect{Host: "registry.example.org", Port: 443}, policy.Connect{Host: "www.example.com", Port: 443}, policy.Connect{Host: "127.0.0.1", Port: 5432},
			call("read"), call("fsync"), call("socket", afInet, 1, 0), call("mprotect", 0, 0, protReadWrite), call("dup", 21), call("umask", 0o77),
			policy.Require("fs"),
		},
		policy.Ask: {write("/srv/shared/a.pdf"), policy.Connect{Host: "registry.example.org", Port: 80}},
		policy.Deny: {
			read("/srv/site/keys/a"), read("/srv/site/sub/a.private"), read("/srv/site/drafts/a"), read("/srv/site/.env"), read("/srv/darwin"), read("/srv/vim"),
			read("/srv/tenants/a"), write("/srv/site/a"), write("/srv/site/uploads/index.html"), write("/srv/shared/a.txt"), write("modules/share/a"),
			policy.Dial("/srv/site/a.sock"),
			policy.Connect{Host: "paste.example.com", Port: 443},
			call("chown"), call("process_vm_writev"), call("getpriority"), call("sync"), call("reboot"),
			call("socket", afInet6, 1, 0), call("mprotect", 0, 0, protAll), call("dup", 20), call("umask", 0),
			policy.Require("path"),
		},
	})
	equal(t, "working_dir", r.WorkingDir, "/srv/site")
	equal(t, "mount", r.Follow("/data/a").Source, "/srv/tenants/a/a")
	equal(t, "tmpfs", r.Decide(write("/scratch/a")).Private, true)
	for pair, want := range map[string]bool{"STAGE=CI": true, "CACHE=/var/cache/app": true, "APP_MODE=a": true, "APP_DEBUG=1": false, "OTHER=1": false} {
		equal(t, pair, slices.Contains(environment(r), pair), want)
	}

	l := r.Limits
	equal(t, "times", [...]time.Duration{l.WallTime.Value, l.CPUTime.Value}, [...]time.Duration{10 * time.Minute, 90 * time.Second})
	equal(t, "sizes", [...]policy.Bytes{l.Memory.Value, l.FileSize.Value, l.OutputSize.Value, l.TmpfsSize.Value}, [...]policy.Bytes{512 << 20, 1e9, 1e7, 4096})
	equal(t, "counts", [...]policy.Count{l.Processes.Value, l.OpenFiles.Value}, [...]policy.Count{64, 1024})

	p := r.Policy
	equal(t, "new_session", p.NewSession.On, true)
	equal(t, "listen_ports", p.ListenPorts[0].Number, 8080)
	equal(t, "mach_services", strings.Contains(texts(p.MachServices), "com.apple.trustd.agent"), true)
	equal(t, "accept_gaps", texts(p.AcceptGaps), "bwrap:denied-path-creation memory-limit")
	equal(t, "quota", p.Code.JavaScript.Allowance(), 10<<20)
	equal(t, "root", p.Code.JavaScript.Root().String(), "/srv/bots")
	equal(t, "teaching", p.Code.JavaScript.Teaching.On, true)
	equal(t, "rate", fmt.Sprint(p.Code.JavaScript.Rates[0].Count, p.Code.JavaScript.Rates[0].Per), "600 1m0s")
	equal(t, "helpers", p.Code.Elixir.Helpers[0].String(), "/project/shop.ex")
	for c, want := range map[policy.Call]policy.Verdict{
		{Module: "Enum", Name: "map", Arity: 2}: policy.Allow, {Module: "System", Name: "os_time"}: policy.Allow,
		{Module: "IO", Name: "puts", Arity: 1}: policy.Allow, {Module: "File", Name: "read", Arity: 1}: policy.Allow,
		{Module: "IO", Name: "gets", Arity: 1}: policy.Deny, {Module: "File", Name: "rm_rf", Arity: 1}: policy.Deny,
	} {
		equal(t, fmt.Sprint(c), r.Decide(c).Verdict, want)
	}
}

func TestV1CordonJSON(t *testing.T) {
	r := decides(t, "cordon.json", map[policy.Verdict][]policy.Query{
		policy.Allow: {read("/srv/site/a"), write("/tmp/workspace/a"), write("/scratch/a"), policy.Connect{Host: "example.org", Port: 443}},
		policy.Deny:  {write("/srv/site/a"), read("/srv/other")},
	})
	equal(t, "working_dir", r.WorkingDir, "/tmp/workspace")
	equal(t, "new_session", r.Policy.NewSession.On, false)
	equal(t, "env", slices.Contains(environment(r), "STAGE=production"), true)
	equal(t, "unset_env", slices.Contains(environment(r), "TERM=dumb"), false)
}

func TestV1Mayi(t *testing.T) {
	decides(t, "mayi.ini", map[policy.Verdict][]policy.Query{
		policy.Allow: {read("/srv/notes/a"), write("/srv/emacs/a"), read("/srv/log")},
		policy.Ask:   {write("/srv/notes/a"), write("/srv/vim/a")},
		policy.Deny:  {read("/srv/keys/a"), write("/srv/log")},
	})
}

func TestV1Settings(t *testing.T) {
	enter(t, "v1/settings")
	settings, err := cordonc.Source{Files: []string{"clean.hcl"}}.Settings()
	must(t, err)
	equal(t, "golden_targets", slices.Equal(settings.GoldenTargets, []compile.Target{compile.Bwrap, compile.SBPL}), true)

	for file, want := range map[string]string{
		"clean.hcl": "", "excused.hcl": "", "terminal.hcl": "shared-terminal", "outside.hcl": "writes-outside-srv", "over.hcl": "over the ceiling",
	} {
		findings, err := cordonc.Check(t.Context(), cordonc.Source{Files: []string{file}})
		must(t, err)
		refuses := func(d diag.Diagnostic) bool {
			return d.Level == diag.Error && (d.Code == want || strings.Contains(d.Message, want))
		}
		if want == "" && len(findings) > 0 || want != "" && !slices.ContainsFunc(findings, refuses) {
			t.Errorf("%s: got %v, want %q", file, findings, want)
		}
	}
}
