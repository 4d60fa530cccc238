package lang

import (
	"errors"
	"testing"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
)

func FuzzProfile(f *testing.F) {
	f.Add(podmanStyleProfile)
	f.Add(`{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["ptrace"], "action": "SCMP_ACT_ERRNO"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		files := map[string]string{"policy.hcl": `syscalls { profile = "profile.json" }`, "profile.json": text}
		p, err := NewLoader(inMemory(files)).File("policy.hcl")
		problems, invalid := errors.AsType[diag.List](err)
		if err == nil {
			_, problems = p.SyscallTable(host.AMD64)
		} else if !invalid {
			t.Fatal(err)
		}
		for _, problem := range problems {
			if problem.At.File == nil {
				t.Fatalf("a problem has no place: %v", problems)
			}
		}
	})
}
