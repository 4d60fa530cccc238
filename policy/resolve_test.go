package policy_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func memoryHost(files ...string) host.Host {
	return host.Host{OS: host.Linux, Arch: host.AMD64, Home: "/home/u", Cwd: "/p", Files: host.NewMemory(files...), Local: true}
}

func asBaseline(p policy.Policy) policy.Policy {
	for i := range p.Grants {
		p.Grants[i].Origin = policy.FromBaseline
	}
	return p
}

func resolveOn(h host.Host, p policy.Policy) (*policy.Resolved, diag.List) {
	return policy.Resolve(p, h, policy.ResolveOptions{Baseline: asBaseline(policy.New().Tmpfs("/tmp", "~"))})
}

func mustResolve(t *testing.T, h host.Host, p policy.Policy) *policy.Resolved {
	t.Helper()
	r, problems := resolveOn(h, p)
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return r
}

// accessTo returns "none", "read", "write" or "private".
func accessTo(r *policy.Resolved, path string) string {
	switch write := r.Decide(policy.Write(path)); {
	case write.Private:
		return "private"
	case write.Verdict == policy.Allow:
		return "write"
	case r.Decide(policy.Read(path)).Verdict == policy.Allow:
		return "read"
	}
	return "none"
}

func TestAccess(t *testing.T) {
	p := policy.New()
	for name, c := range map[string]struct {
		files  []string
		policy policy.Policy
		want   map[string]string
	}{
		"the deepest grant decides": {
			[]string{"/h/p/q/"}, p.ReadOnly("/h/p/q").ReadWrite("/h/p").ReadOnly("/h"),
			map[string]string{"/h/x": "read", "/h/p/x": "write", "/h/p/q/x": "read", "/h/pq": "read", "/x": "none"},
		},
		"a workspace shows through a tmpfs": {
			[]string{"/tmp/w/"}, p.ReadWrite("/tmp/w").Tmpfs("/tmp"),
			map[string]string{"/tmp/w/x": "write", "/tmp/x": "private"},
		},
		"no grant overrides a deny": {
			[]string{"/p/a/b/"}, p.Deny("./a").ReadWrite(".", "./a/b"),
			map[string]string{"a": "none", "a/b/c": "none", "ab": "write"},
		},
		"an exception opens only its own deny": {
			[]string{"/p/"}, p.ReadWrite(".").DenyExcept([]string{"**/.env*"}, []string{"**/.env.example"}).Deny("b/.env*"),
			map[string]string{"a/.env": "none", "a/.env.example": "write", "b/.env.example": "none"},
		},
		"a floating pattern applies under each grant, and to a granted file": {
			[]string{"/p/", "/q/", "/r/.env"}, p.ReadWrite("/p").ReadOnly("/q", "/r/.env").Deny("**/.env"),
			map[string]string{"/p/.env": "none", "/q/a/b/.env/c": "none", "/r/.env": "none", "/tmp/.env": "private"},
		},
		"wildcards match dot files and stay in one name": {
			[]string{"/p/"}, p.ReadWrite(".").Deny("*.k*y", "a/*/s"),
			map[string]string{".key": "none", "x.ky": "none", "d/x.key": "write", "a/.b/s": "none", "a/b/c/s": "write"},
		},
		"protection holds under a mount's name, and the reverse": {
			[]string{"/p/a/one", "/p/a/two", "/p/a/ro/"},
			p.ReadWrite(".").ReadOnly("a/ro").Mount("/data", "a", policy.ReadWrite).Deny("a/one").WithDenyWrite("/data/tw*"),
			map[string]string{"/data/one": "none", "a/two": "read", "/data/ro/x": "read", "/data/x": "write"},
		},
		"a link is judged by where it leads": {
			[]string{"/p/out -> /secret", "/p/in -> sub", "/p/sub/", "/secret/", "/p/loop -> loop", "/hidden -> /p"}, p.ReadWrite("/p"),
			map[string]string{"out/x": "none", "in/x": "write", "loop": "none", "/hidden/sub": "none"},
		},
		"a link that a pattern matches protects its target": {
			[]string{"/p/.env -> conf/real", "/p/conf/real"}, p.ReadWrite(".").Deny("**/.env"),
			map[string]string{".env": "none", "conf/real": "none"},
		},
		"a link named like an exception opens nothing": {
			[]string{"/p/.env", "/p/ok -> .env"}, p.ReadWrite(".").DenyExcept([]string{".env"}, []string{"ok"}),
			map[string]string{".env": "none", "ok": "none"},
		},
		"a name is found in either spelling": {
			[]string{"/cafe\u0301/e\u0301"}, p.ReadWrite("/caf\u00e9").Deny("/caf\u00e9/\u00e9"),
			map[string]string{"/cafe\u0301/x": "write", "/cafe\u0301/e\u0301": "none"},
		},
		"the home is private until the policy covers it": {
			[]string{"/home/u/.ssh/"}, p.Deny("~/.ssh"), map[string]string{"~/x": "private"},
		},
		"the policy covers the home": {
			[]string{"/home/u/"}, p.ReadOnly("/home"), map[string]string{"~/x": "read"},
		},
		"the policy wins over the baseline": {
			[]string{"/tmp/"}, p.ReadOnly("/tmp"), map[string]string{"/tmp/x": "read"},
		},
		"proc and dev are the sandbox's own": {
			[]string{"/dev/sda%", "/proc/"}, p.ReadWrite("/"),
			map[string]string{"/dev/null": "write", "/dev/sda": "none", "/proc/cpuinfo": "read"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := mustResolve(t, memoryHost(c.files...), c.policy)
			got := map[string]string{}
			for path := range c.want {
				got[path] = accessTo(r, path)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestRefusedEntries(t *testing.T) {
	h := memoryHost("/p/build -> /home/u/.ssh", "/p/same -> sub", "/p/sub/", "/p/file", "/p/sock=", "/dev/kvm%", "/home/u/.ssh/", "/l -> /l")
	p := policy.New()
	for want, refused := range map[string]policy.Policy{
		"a link inside a writable grant": p.ReadWrite(".", "./build"),
		"the path is empty":              p.ReadOnly(""),
		`env("CACHE")`:                   p.ReadOnly("$CACHE/x"),
		"has a wildcard":                 p.ReadOnly("/a/*"),
		"not a whole component":          p.Deny("/a/**.pem"),
		"are not wildcards":              p.Deny("/p/key.{pem,der}"),
		`"~" is not followed by "/"`:     p.ReadOnly("~root/x"),
		"only if sockets names it":       p.ReadOnly("sock"),
		"only if devices names it":       p.ReadWrite("/dev/kvm"),
		"not a socket":                   p.Sockets("file"),
		"not a directory":                p.Tmpfs("file"),
		"too many levels":                p.ReadOnly("/l"),
		"the host's /proc":               p.Mount("/host", "/proc", policy.ReadOnly),
		"changes as the command runs":    p.Deny("/proc/*/environ"),
	} {
		if _, problems := resolveOn(h, refused); problems.Err() == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("want an error with %q, got: %v", want, problems)
		}
	}
	mustResolve(t, h, p.ReadWrite(".", "./same"))
	mustResolve(t, h, p.ReadOnly(".", "./build"))
}

func TestCreatable(t *testing.T) {
	h := memoryHost("/p/secret", "/p/link -> secret", "/p/ro/", "/p/hidden/", "/q/")
	granted := policy.New().ReadWrite("/p").ReadOnly("/p/ro", "/q").Deny("/p/hidden")
	for pattern, want := range map[string]bool{
		"/p/secret": false, "/p/missing": true, "/p/a/b": true, "/p/link": true, "/p/*.pem": true, "**/key": true, "/*/key": true,
		"/p/ro/missing": false, "/p/ro/*": false, "/q/**/key": false, "/p/hidden/*": false, "~/.ssh": false, "/elsewhere/*": false,
	} {
		if got := len(mustResolve(t, h, granted.Deny(pattern)).Creatable()) > 0; got != want {
			t.Errorf("deny %s: creatable is %v, want %v", pattern, got, want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	p := policy.New().WithPassEnv("AWS_*", "EDITOR").WithEnv("EDITOR", "ed").WithEnv("GONE", "1").WithUnsetEnv("TERM", "GONE", "*_SECRET")
	caller := map[string]string{"PATH": "/bin", "TERM": "xterm", "AWS_REGION": "r", "AWS_SECRET": "s", "EDITOR": "vi", "OTHER": "o"}
	want := []string{"AWS_REGION=r", "EDITOR=ed", "HOME=/home/u", "PATH=/bin"}
	if diff := cmp.Diff(want, mustResolve(t, memoryHost(), p).Environment.Values(caller)); diff != "" {
		t.Error(diff)
	}
}

func TestDecisionNamesItsLines(t *testing.T) {
	p := policy.New().ReadWrite("/p")
	p = p.Deny("/p/secret")
	r := mustResolve(t, memoryHost("/p/secret", "/p/sock="), p)
	for query, want := range map[policy.Query]diag.Range{policy.Read("secret"): p.Denials[0].Paths[0].At, policy.Write("x"): p.Grants[0].Path.At} {
		if by := r.Decide(query).By; len(by) != 1 || by[0] != want {
			t.Errorf("%v was decided by %v, want %v", query, by, want)
		}
	}
	if r.Decide(policy.Dial("sock")).Verdict != policy.Deny {
		t.Error("a socket that the policy does not name is reachable")
	}
	if mustResolve(t, r.Host, p.Sockets("sock")).Decide(policy.Dial("sock")).Verdict != policy.Allow {
		t.Error("a named socket is not reachable")
	}
}

func TestAPresetsIdleGrantDoesNotExcuseAPlantedLink(t *testing.T) {
	p := policy.New().ReadOnly("/p/sub", "/p/link").ReadWrite("/p")
	p.Grants[0].Origin = policy.FromPreset
	if _, problems := resolveOn(memoryHost("/p/sub/", "/p/link -> sub"), p); !strings.Contains(problems.Error(), "a link inside a writable grant") {
		t.Errorf("the command could remove the link, and write its target in the next run: %v", problems)
	}
}

func TestMountKeepsAPathThatIsCarvedOutOfTheHome(t *testing.T) {
	p := policy.New().ReadWrite("/home").ReadOnly("/home/u/kept").Mount("/view", "/home", policy.ReadWrite)
	r := mustResolve(t, memoryHost("/home/u/kept/file", "/home/u/free"), p)
	expectAccess(t, r, "/view/u/kept/file", "read")
	expectAccess(t, r, "/view/u/free", "write")
}
