package lang

import (
	"os"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy"
)

const podmanStyleProfile = `{
  "defaultAction": "SCMP_ACT_ERRNO", "defaultErrnoRet": 38, "defaultErrno": "ENOSYS",
  "archMap": [{"architecture": "SCMP_ARCH_X86_64", "subArchitectures": ["SCMP_ARCH_X86"]}],
  "syscalls": [
    {"names": ["read", "read", "setns", "mmap2", "mount"], "action": "SCMP_ACT_ALLOW", "args": [], "comment": "", "includes": {}, "excludes": {}},
    {"name": "write", "action": "SCMP_ACT_LOG", "args": null},
    {"names": ["chroot"], "action": "SCMP_ACT_ALLOW", "includes": {"caps": ["CAP_SYS_CHROOT"]}},
    {"names": ["chroot", "setns"], "action": "SCMP_ACT_ERRNO", "excludes": {"caps": ["CAP_SYS_CHROOT"]}, "errnoRet": 1, "errno": "EACCES"},
    {"names": ["sync"], "action": "SCMP_ACT_ERRNO"},
    {"names": ["fsync"], "action": "SCMP_ACT_ERRNO", "errnoRet": 0},
    {"names": ["acct"], "action": "SCMP_ACT_KILL"},
    {"names": ["uname"], "action": "SCMP_ACT_ALLOW", "includes": {"arches": ["arm", "arm64"]}},
    {"names": ["umask"], "action": "SCMP_ACT_ALLOW", "excludes": {"arches": ["arm64"]}},
    {"names": ["ptrace"], "action": "SCMP_ACT_ALLOW", "includes": {"minKernel": "4.8"}},
    {"names": ["kcmp"], "action": "SCMP_ACT_ALLOW", "includes": {"minKernel": "99.0"}},
    {"names": ["socket"], "action": "SCMP_ACT_ERRNO", "errnoRet": 22,
     "args": [{"index": 0, "value": 16, "op": "SCMP_CMP_EQ"}, {"index": 2, "value": 9, "op": "SCMP_CMP_EQ"}]},
    {"names": ["socket"], "action": "SCMP_ACT_ALLOW", "args": [{"index": 2, "value": 9, "op": "SCMP_CMP_NE"}]},
    {"names": ["socket"], "action": "SCMP_ACT_ALLOW", "args": [{"index": 0, "value": 16, "op": "SCMP_CMP_NE"}]},
    {"names": ["personality"], "action": "SCMP_ACT_ALLOW",
     "args": [{"index": 0, "value": 0, "op": "SCMP_CMP_EQ"}, {"index": 0, "value": 8, "op": "SCMP_CMP_EQ"}]},
    {"names": ["close"], "action": "SCMP_ACT_ALLOW",
     "args": [{"index": 0, "value": 4, "op": "SCMP_CMP_GT"}, {"index": 0, "value": 7, "op": "SCMP_CMP_LT"}]},
    {"names": ["dup"], "action": "SCMP_ACT_ALLOW", "args": [{"index": 0, "value": 0, "op": "SCMP_CMP_MASKED_EQ"}]}
  ]
}`

func TestProfilesAreReadAsTheyAreWritten(t *testing.T) {
	files := map[string]string{"policy.hcl": "baseline = false\nsyscalls { profile = \"p.json\" }", "p.json": podmanStyleProfile}
	loader := NewLoader(inMemory(files))
	loaded, err := loader.File("policy.hcl")
	if err != nil {
		t.Fatal(err)
	}
	warnings := loader.Finish()
	for _, want := range []string{"setns is both allowed and blocked", "kernel's version is not known", "two conditions are on one argument"} {
		if len(warnings) != 3 || !strings.Contains(warnings.Error(), want) {
			t.Errorf("want three warnings, with %q, and got\n%v", want, warnings)
		}
	}
	printed, err := Print(loaded)
	if err != nil {
		t.Fatal(err)
	}
	files["printed.hcl"] = string(printed)
	reloaded, err := NewLoader(inMemory(files)).File("printed.hcl")
	if err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		arch host.Arch
		call string
		args []uint64
		want string
	}{
		{host.AMD64, "read", nil, "allowed by"},
		{host.AMD64, "write", nil, "logged"},
		{host.AMD64, "getpid", nil, "ENOSYS"},
		{host.AMD64, "chroot", nil, "EACCES"},
		{host.AMD64, "setns", nil, "EACCES"},
		{host.AMD64, "sync", nil, "EPERM"},
		{host.AMD64, "fsync", nil, "denied with 0"},
		{host.AMD64, "acct", nil, "fatal"},
		{host.AMD64, "uname", nil, "denied"},
		{host.ARM64, "uname", nil, "allowed by"},
		{host.AMD64, "umask", nil, "allowed by"},
		{host.ARM64, "umask", nil, "denied"},
		{host.AMD64, "ptrace", nil, "allowed by"},
		{host.AMD64, "kcmp", nil, "denied"},
		{host.AMD64, "socket", []uint64{16, 3, 9}, "EINVAL"},
		{host.AMD64, "socket", []uint64{1<<32 | 16, 3, 9}, "EINVAL"},
		{host.AMD64, "socket", []uint64{16, 3, 0}, "allowed by"},
		{host.AMD64, "personality", []uint64{8}, "allowed by"},
		{host.AMD64, "personality", []uint64{4}, "denied"},
		{host.AMD64, "close", []uint64{4}, "denied"},
		{host.AMD64, "close", []uint64{5}, "allowed by"},
		{host.AMD64, "close", []uint64{7}, "denied"},
		{host.AMD64, "dup", []uint64{9}, "allowed by"},
	} {
		for _, p := range []policy.Policy{loaded, reloaded} {
			table, problems := p.SyscallTable(c.arch)
			if got := table.Decide(c.call, c.args...).Reason; !strings.Contains(got, c.want) || len(problems) > 0 {
				t.Errorf("%s on %s with %v: got %q, want %q (%v)", c.call, c.arch, c.args, got, c.want, problems)
			}
		}
	}

	loaded.Baseline = policy.Switch{}
	table, _ := loaded.SyscallTable(host.AMD64)
	if decision := table.Decide("mount"); !decision.Action.Blocks() {
		t.Errorf("the profile lifted the baseline: %s", decision.Reason)
	}
	if by := table.Decide("acct").By; len(by) != 1 || by[0].String() != "p.json:11:16" {
		t.Errorf("acct was decided by %v", by)
	}
}

func TestTheSyscallsPageIsTrue(t *testing.T) {
	page, err := os.ReadFile("../docs/syscalls.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range strings.Split(string(page), "```hcl\n")[1:] {
		example, _, _ := strings.Cut(section, "```")
		loaded, err := loadText("policy.hcl", example)
		if _, problems := loaded.SyscallTable(host.ARM64); err != nil || len(problems) > 0 {
			t.Errorf("%s%v%v", example, err, problems)
		}
	}
	for _, name := range syscalls.Names() {
		if name[0] == '@' && !strings.Contains(string(page), "`"+name+"`") {
			t.Errorf("the page leaves out %s", name)
		}
	}
}
