package supervise

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func resolved(p policy.Policy) *policy.Resolved {
	r, problems := policy.Resolve(p, must(host.Local()), policy.ResolveOptions{Search: policy.SearchNothing})
	check(problems.Err())
	return r
}

// ownWorker returns a worker whose sandbox is the host, and whose caller is this process, in a new directory that it may write.
func ownWorker(t *testing.T, protect func(policy.Policy) policy.Policy) (w *worker, dir string) {
	dir = must(filepath.EvalSymlinks(t.TempDir()))
	t.Chdir(dir)
	r := resolved(protect(policy.New().ReadWrite(dir)))
	caseless := r.IgnoringCase()
	w = &worker{
		Supervisor: &Supervisor{Config: Config{Policy: r}, caseless: func() *policy.Resolved { return caseless }, sandboxRoot: must(unix.Open("/", unix.O_PATH, 0))},
		ownFiles:   must(unix.Open("/proc/self/fd", unix.O_PATH, 0)), caller: newCaller(os.Getpid()),
		ownLinks: map[int]int{}, mounts: map[uint64]*mount{}, directories: map[string]*directory{},
	}
	t.Cleanup(func() {
		w.release()
		w.closeOwnLinks()
		w.caller.close()
		_, _ = unix.Close(w.ownFiles), unix.Close(w.sandboxRoot)
	})
	return w, dir
}

func denyEnv(p policy.Policy) policy.Policy { return p.Deny("**/.env") }

func TestLookupsAgreeWithTheKernel(t *testing.T) {
	w, dir := ownWorker(t, denyEnv)
	check(os.MkdirAll("a/a", 0o755))
	check(os.WriteFile("a/f", nil, 0o644))
	for link, target := range map[string]string{"l": "a/a", "a/l": "f", "a/a/l": dir + "/a/", "f": "f", "a/a/f": "missing"} {
		check(os.Symlink(target, link))
	}
	all := []string{"", dir + "/"}
	for depth, from := 0, 0; depth < 4; depth++ {
		starts := all[from:]
		from = len(all)
		for _, start := range starts {
			for _, name := range []string{"a", "f", "l", ".", "..", "a/"} {
				all = append(all, start+name+"/")
			}
		}
	}
	for _, slashed := range all {
		for _, name := range []string{slashed, strings.TrimRight(slashed, "/")} {
			for _, flags := range []int{0, unix.O_NOFOLLOW} {
				fd, want := unix.Open(name, unix.O_PATH|flags, 0)
				p, got := w.find(operand{unix.AT_FDCWD, name}, flags == 0)
				if got != want { //nolint:errorlint // both are bare numbers
					t.Fatalf("%q with flags %#x: got %v, want %v", name, flags, got, want)
				}
				if _, _ = w.hold(fd, want); want == nil && p.path != must(w.nameOf(fd)) {
					t.Fatalf("%q with flags %#x: got %s, want %s", name, flags, p.path, must(w.nameOf(fd)))
				}
				w.release()
			}
		}
	}
}

func TestAFileKeepsTheProtectionOfItsFormerName(t *testing.T) {
	w, _ := ownWorker(t, denyEnv)
	for name, want := range map[string]policy.Access{".env": policy.NoAccess, ".env (deleted)": policy.CanWrite, "other": policy.CanWrite} {
		check(os.WriteFile(name, nil, 0o644))
		fd := must(w.hold(unix.Open(name, unix.O_PATH, 0)))
		before := w.look(new(must(w.describe(fd)))).Access
		check(os.Remove(name))
		if after := w.look(new(must(w.describe(fd)))).Access; before != want || after != want {
			t.Errorf("%q: got %v and then %v, want %v", name, before, after, want)
		}
	}
}

func TestARenameDuringTheLookupDoesNotHelp(t *testing.T) {
	w, _ := ownWorker(t, denyEnv)
	check(os.Mkdir("open", 0o755))
	check(os.WriteFile("open/key", nil, 0o644))
	p := must(w.locate(operand{unix.AT_FDCWD, "open/key"}, true))
	check(os.Rename("open", ".env"))
	if check(w.pin(&p, true)); w.look(&p).Access != policy.NoAccess {
		t.Errorf("%s, also named %q, is not hidden", p.path, p.aliases)
	}
}

func TestCaseCountsOnlyWhereTheFileSystemSaysSo(t *testing.T) {
	w, _ := ownWorker(t, denyEnv)
	p := must(w.locate(operand{unix.AT_FDCWD, ".ENV"}, true))
	for system, want := range map[int64]policy.Access{unix.EXT4_SUPER_MAGIC: policy.CanWrite, unix.MSDOS_SUPER_MAGIC: policy.NoAccess} {
		if p.mount.system = system; w.look(&p).Access != want {
			t.Errorf("on file system %#x: got %v, want %v", system, w.look(&p).Access, want)
		}
	}
}

func TestDirectoriesLookAsThePolicyDoes(t *testing.T) {
	r := resolved(policy.New().ReadWrite("/a").ReadOnly("/a/b").Tmpfs("/a/a/a").WithDenyWrite("**/c").DenyExcept([]string{"/a/*/b"}, []string{"/a/a/b/a"}))
	for all := []string{""}; len(all[0]) < 10; all = all[1:] {
		for _, name := range []string{"/a", "/b", "/c"} {
			path := all[0] + name
			if got, want := r.Directory(filepath.Dir(path)).Look(path), r.Look(path); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			all = append(all, path)
		}
	}
}

func TestLandlockAllowsWritingOnlyWhereNothingIsProtected(t *testing.T) {
	p := policy.New().Tmpfs("/tmp", "/var/tmp", "/dev/shm").ReadWrite("/tmp/project").Tmpfs("/own")
	for i := range 3 {
		p.Grants[i].Origin = policy.FromBaseline
	}
	if got, want := unguardedDirs(resolved(p)), []string{"/dev", "/dev/shm", "/var/tmp"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := unguardedDirs(resolved(p.ReadOnly("/dev/shm/data"))), []string{"/var/tmp"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPathMayEndWithItsMemory(t *testing.T) {
	page := os.Getpagesize()
	memory := must(unix.Mmap(-1, 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS))
	defer func() { _ = unix.Munmap(memory) }()
	check(unix.Mprotect(memory[page:], unix.PROT_NONE))
	read := func(text string) (string, error) {
		at := memory[page-len(text):]
		copy(at, text)
		return newCaller(os.Getpid()).text(uint64(uintptr(unsafe.Pointer(&at[0]))), make([]byte, unix.PathMax))
	}
	if got, err := read("path\x00"); got != "path" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := read("path"); err == nil {
		t.Errorf("got %q from a path with no end", got)
	}
}

func TestMountsOfAnotherNamespaceAreNotRemembered(t *testing.T) {
	w, dir := ownWorker(t, denyEnv)
	// Only the caller's root then has the mount.
	check(unix.Dup3(must(w.hold(unix.Open(dir, unix.O_PATH, 0))), w.sandboxRoot, 0))
	p := must(w.describe(must(w.hold(unix.Open("/proc/version", unix.O_PATH, 0)))))
	if p.mount == nil || p.mount.system != unix.PROC_SUPER_MAGIC || len(w.mounts) > 0 || len(w.held) != 2 {
		t.Errorf("got the mount %+v, with %d remembered and %d descriptors held", p.mount, len(w.mounts), len(w.held))
	}
}

func TestADeepTreeCostsBoundedMemory(t *testing.T) {
	w, _ := ownWorker(t, denyEnv)
	name, length := strings.Repeat("d", 255), 0
	for ; length < 2*longestPath; length += len(name) + 1 {
		p, err := w.locate(operand{unix.AT_FDCWD, name}, false)
		if err != nil {
			break
		}
		if w.look(&p); length > 2*unix.PathMax && len(w.directories) > 1 {
			t.Fatalf("%d long paths are remembered", len(w.directories))
		}
		w.release()
		check(os.Mkdir(name, 0o755))
		check(os.Chdir(name))
	}
	if length < longestPath || length >= 2*longestPath {
		t.Errorf("lookups stopped at a length of %d", length)
	}
}
