package bench

import (
	"fmt"
	"strings"
	"testing"
)

// entryKind writes the part of a policy that has n entries of one kind, and any files that it needs.
type entryKind struct {
	name string
	text func(n int, file func(name, text string)) string
}

// repeated fills in a format n times, with a number in no particular order.
func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i*7919%n)
	}
	return text.String()
}

func list(attribute string, n int, format string) string {
	return attribute + " = [\n" + repeated(n, format) + "]\n"
}

func inOneFile(name string, text func(n int) string) entryKind {
	return entryKind{name, func(n int, _ func(name, text string)) string { return text(n) }}
}

var entryKinds = []entryKind{
	inOneFile("grants", func(n int) string { return list("read_only", n, `optional("/opt/tool%d/share"),`) }),
	inOneFile("nested-grants", func(n int) string {
		return list("read_only", n/2, `optional("/srv/app%d"),`) + list("read_write", n/2, `optional("/srv/app%d/var/cache"),`)
	}),
	inOneFile("denies", func(n int) string { return list("deny", n, `"data/tenant%d/key",`) }),
	inOneFile("patterns", func(n int) string {
		return list("deny", n/2, `"data/**/*.secret%d",`) + list("deny_write", n/2, `"data/team%d/*/config",`)
	}),
	inOneFile("anywhere", func(n int) string { return list("deny", n, `"**/*.key%d",`) }),
	inOneFile("exceptions", func(n int) string {
		return list("deny", n/2, `"data/vault%d",`) + list("deny_except", n/2, `"data/vault%d/public",`)
	}),
	inOneFile("mounts", func(n int) string { return repeated(n, `mount "/mnt/volume%d" { from = "/usr/share" }`) }),
	inOneFile("env", func(n int) string { return "env = {\n" + repeated(n, `SETTING_%d = "on"`) + "}\n" }),
	inOneFile("pass-env", func(n int) string {
		return list("pass_env", n/2, `"APP%d_*",`) + list("unset_env", n/2, `"APP%d_DEBUG",`)
	}),
	inOneFile("hosts", func(n int) string {
		return list("allow_hosts", n/2, `"*.zone%d.example.org:443",`) + list("deny_hosts", n/2, `"admin.zone%d.example.org",`)
	}),
	inOneFile("calls", func(n int) string {
		return "syscalls {\n" + repeated(n, "call \"ioctl\" {\naction = \"deny\"\narg {\nindex = 1\nequals = %d\n}\n}") + "}\n"
	}),
	inOneFile("programs", func(n int) string {
		return repeated(n, `program "tool%d" { read_only = [optional("/opt/own%[1]d")] }`)
	}),
	inOneFile("groups", func(n int) string {
		return repeated(n/2, "group {\ndeny = [\"data/group%d\"]\ndeny_except = [\"data/group%[1]d/open\"]\n}")
	}),
	{"modules", func(n int, file func(name, text string)) string {
		for i := range n {
			file(fmt.Sprintf("modules/m%d.hcl", i), fmt.Sprintf("read_only = [optional(\"/opt/module%d\")]\n", i))
		}
		return repeated(n, `use "./modules/m%d.hcl" {}`)
	}},
	inOneFile("expects", func(n int) string { return repeated(n, `expect "case %d" { cannot_read = ["/root/file%[1]d"] }`) }),
}

// mixed has n entries of all the other kinds. Three do not grow: each program block is one more
// policy to judge, a filter has room for few calls, and SBPL repeats a "**/" pattern for each grant.
var mixed = entryKind{"mixed", func(n int, file func(name, text string)) (text string) {
	for _, kind := range entryKinds {
		count := map[string]int{"programs": 2, "calls": 20, "anywhere": 5}[kind.name]
		if count == 0 {
			count = n / (len(entryKinds) - 3)
		}
		text += "group {\n" + kind.text(count, file) + "}\n"
	}
	return text
}}

// writeEntries makes a project whose policy.hcl has n entries of a kind, and one more than its old.hcl.
func writeEntries(b *testing.B, dir string, kind entryKind, n int) {
	b.Helper()
	file := func(name, text string) { writeTo(b, dir, name, text) }
	text := `accept_gaps = ["denied-path-creation", "pass-env", "mount-rename"]
read_write = ["data"]
group {
` + kind.text(n, file) + "}\n"
	file("data/file", "text\n")
	// bwrap would refuse the larger policy's mounts, and that would end golden early.
	file(".cordonc.hcl", `golden_targets = ["oci", "sbpl", "seccomp"]`)
	file("old.hcl", text)
	file("policy.hcl", text+`read_only = [optional("/opt/added")]`+"\n")
}

// writePolicies makes a project of n small policies, each with an expectation. None
// has a "**/" pattern, for which test would spend its time searching this machine's /usr/share.
func writePolicies(b *testing.B, dir string, n int) {
	b.Helper()
	for i := range n {
		text := strings.Replace(servicePolicy(i), "**/.env", "/srv/.env", 1) + `expect "keys" { cannot_read = ["~/.ssh/id"] }` + "\n"
		writeTo(b, dir, fmt.Sprintf("team%d/service%d.cordon.hcl", i/50, i), text)
	}
}
