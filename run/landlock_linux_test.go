package run_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/internal/testenv/oldkernel"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
	"github.com/cordonc/cordonc/run"
)

// imitateContainer refuses this process what Docker's default filter does, as far as a runner notices.
func imitateContainer(arch host.Arch) {
	rules := []sysrule.Rule{
		{Name: "clone", Action: sysrule.Deny, Args: []sysrule.ArgCondition{{Mask: "0x7e020000", NotEquals: "0"}}},
		{Name: "clone3", Action: sysrule.Deny, Errno: "ENOSYS"},
	}
	for _, name := range []string{"unshare", "pidfd_getfd", "process_vm_readv", "process_vm_writev"} {
		rules = append(rules, sysrule.Rule{Name: name, Action: sysrule.Deny})
	}
	table, problems := systable.Stacked(arch, rules...)
	filter, more := seccomp.BPF(table)
	check(append(problems, more...).Err())
	program := unix.SockFprog{Len: uint16(len(filter) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program))); errno != 0 {
		panic(errno)
	}
}

// eachHostWithoutNamespaces runs the test under the landlock backend, as root and unprivileged:
// on this host, and as if in a default container on Linux 6.1.
func eachHostWithoutNamespaces(t *testing.T, test func(t *testing.T, s *sandbox)) {
	t.Parallel()
	for name, inContainer := range map[string]bool{"native": false, "container": true} {
		t.Run(name, func(t *testing.T) {
			testenv.EachUser(t, func(t *testing.T, user testenv.User) {
				t.Parallel()
				s := newSandbox(t, run.Landlock, user)
				if s.InContainer = inContainer; inContainer {
					s.env = append(s.env, oldkernel.Variable+"=2")
				}
				test(t, s)
			})
		})
	}
}

// eachBackend is eachSupervisor for a test that needs no mounts.
func eachBackend(t *testing.T, test func(t *testing.T, s *sandbox)) {
	eachSupervisor(t, test)
	t.Run(string(run.Landlock), func(t *testing.T) { eachHostWithoutNamespaces(t, test) })
}

// eachScopeOnHost runs a test with policies for which the supervisor judges attributes, writes and opens.
func (s *sandbox) eachScopeOnHost(test func(scope string)) {
	plain := s.Policy
	for scope, p := range map[string]policy.Policy{"attributes": plain, "writes": plain.WithDenyWrite("**/frozen"), "opens": plain.Deny("**/.env")} {
		s.Policy = p
		test(scope)
	}
}

func TestLandlockKeepsToTheGrants(t *testing.T) {
	eachHostWithoutNamespaces(t, func(t *testing.T, s *sandbox) {
		others := testenv.Dir(t)
		s.prepare("cd " + others + "; mkdir shown hidden; echo text | tee shown/file >hidden/file")
		s.Policy = s.Policy.ReadOnly(others + "/shown").Tmpfs("/dev/shm")
		s.eachScopeOnHost(func(scope string) {
			s.expect(s.command(s.python("host_files", scope, others)...), 0, "^ok\n$")
		})
	})
}

func TestLandlockKeepsFromTheHostsProcesses(t *testing.T) {
	eachHostWithoutNamespaces(t, func(_ *testing.T, s *sandbox) {
		bystander := s.outside("cat")
		// The tests' own group may have lost its leader, and is then refused as one that does not exist.
		bystander.SysProcAttr = cmp.Or(bystander.SysProcAttr, &syscall.SysProcAttr{})
		bystander.SysProcAttr.Setpgid = true
		s.start(bystander)
		s.eachScopeOnHost(func(string) {
			s.expect(s.command(s.python("host_processes", strconv.Itoa(bystander.Process.Pid))...), 0, "^ok\n$")
		})
	})
}

func TestLandlockClosesTheNetwork(t *testing.T) {
	eachHostWithoutNamespaces(t, func(t *testing.T, s *sandbox) {
		listen := func(network, address string) string {
			listener := must(net.Listen(network, address))
			t.Cleanup(func() { _ = listener.Close() })
			return listener.Addr().String()
		}
		for _, name := range []string{"/named", "/other"} {
			check(os.Chmod(listen("unix", s.dir+name), 0o777))
		}
		_, port, _ := net.SplitHostPort(listen("tcp", "127.0.0.1:0"))
		abstract := listen("unix", "@"+s.dir)[1:]
		s.Policy.Grants = append(s.Policy.Grants, policy.Grant{Kind: policy.Socket, Path: policy.Path{Text: s.dir + "/named"}})
		s.eachScopeOnHost(func(scope string) {
			s.expect(s.command(s.python("host_network", scope, port, abstract)...), 0, "^ok\n$")
		})
		s.Policy = s.Policy.WithAllowNetwork(true)
		s.expect(s.command(s.python("host_network", "open", port, abstract)...), 0, "^ok\n$")
	})
}

func TestLandlockOffersOnlyListenPorts(t *testing.T) {
	eachHostWithoutNamespaces(t, func(t *testing.T, s *sandbox) {
		offered, hidden := freePort(t), freePort(t)
		s.Policy = s.Policy.WithListenPorts(offered)
		output, _ := s.start(s.sh(serveOnce(t, offered) + serveOnce(t, hidden) + "echo listening; read line"))
		output.await("listening")
		// The kernel drops what goes to the other port, so that attempt can only time out.
		for port, patience := range map[uint16]time.Duration{offered: time.Minute, hidden: 200 * time.Millisecond} {
			conn, err := net.DialTimeout("tcp", fmt.Sprint("127.0.0.1:", port), patience)
			if err == nil {
				check(conn.Close())
			}
			if (err == nil) != (port == offered) {
				t.Errorf("port %d, where %d is listed: %v", port, offered, err)
			}
		}
	})
}

func TestLandlockKeepsFromTheUsersOtherTerminals(t *testing.T) {
	eachHostWithoutNamespaces(t, func(_ *testing.T, s *sandbox) {
		master := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
		defer master.Close()
		check(unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
		name := fmt.Sprint("/dev/pts/", must(unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)))
		check(os.Chown(name, s.user.UID, s.user.GID))
		open := []string{"perl", "-MFcntl", "-e", `sysopen(F, $ARGV[0], O_RDWR | O_NOCTTY) or print "refused"`, name}
		s.expect(s.outside(open[0], open[1:]...), 0, "^$")
		s.eachScopeOnHost(func(string) { s.expect(s.command(open...), 0, "^refused$") })
	})
}

func TestLandlockJudgesByName(t *testing.T) {
	eachHostWithoutNamespaces(t, func(t *testing.T, s *sandbox) {
		s.Policy = s.Policy.Deny("**/.env", s.dir+"/missing/secret").WithDenyWrite(s.dir + "/.git/hooks")
		s.expect(s.command(s.routes()...), 0, "^ok\n$")
		if found := s.named(".env"); found != nil {
			t.Errorf("the host has %q", found)
		}
	})
}

func TestLandlockRunsWithPatternsThatLieInNoGrant(t *testing.T) {
	eachHostWithoutNamespaces(t, func(_ *testing.T, s *sandbox) {
		s.Policy.Grants = nil
		plain := s.Policy
		for _, s.Policy = range []policy.Policy{plain.Deny("**/.env"), plain.WithDenyWrite("**/frozen")} {
			s.expect(s.sh("echo ran"), 0, "^ran\n$")
		}
	})
}

func TestLandlockHidesItsOwnPlacesUnderAGrantedRoot(t *testing.T) {
	eachHostWithoutNamespaces(t, func(t *testing.T, s *sandbox) {
		other := s.write(testenv.Dir(t)+"/file", "the host's", 0o644)
		s.Policy = s.Policy.ReadOnly("/")
		s.expect(s.sh("cat /etc/passwd >/dev/null && cat "+other), 1, "^cat: [^\n]*\n$")
	})
}

func TestLandlockLeavesNothingBehind(t *testing.T) {
	eachHostWithoutNamespaces(t, func(t *testing.T, s *sandbox) {
		marker := filepath.Base(s.dir)
		script := fmt.Sprintf(`mkdir -m 500 "$TMPDIR/closed"; (setsid sh -c 'sh -c "sleep 60; : %s$0" & wait' -orphan &); echo "$TMPDIR" >where; echo ready; `, marker)
		left := func() []string {
			scratch, _ := filepath.Glob(filepath.Dir(strings.TrimSpace(string(must(os.ReadFile(s.dir + "/where"))))))
			return append(processesWith(marker+"-orphan"), scratch...)
		}
		for _, kill := range []bool{false, true} {
			cmd := s.sh(script + "read line")
			output, input := s.start(cmd)
			output.await("ready")
			if !eventually(func() bool { return len(left()) > 1 }) {
				t.Fatal("the orphan did not start")
			}
			if kill {
				check(cmd.Process.Kill())
				eventually(func() bool { return len(left()) == 0 })
			} else {
				must(fmt.Fprintln(input))
			}
			if _ = cmd.Wait(); len(left()) > 0 {
				t.Errorf("killed: %v; left: %q", kill, left())
			}
		}
	})
}

func TestLandlockLinksGrantsIntoThePrivateHome(t *testing.T) {
	eachHostWithoutNamespaces(t, func(_ *testing.T, s *sandbox) {
		s.prepare("cd; mkdir .config; echo shown >.config/tool; echo hidden >.config/other")
		s.Policy = s.Policy.ReadOnly("~/.config/tool")
		s.expect(s.sh("cd; touch .config/new; cat .config/tool; ls .config"), 0, "^shown\nnew\ntool\n$")
		s.expect(s.outside("sh", "-c", "ls ~/.config"), 0, "^other\ntool\n$")
	})
}

func TestLandlockNamesWhatNeedsMounts(t *testing.T) {
	eachHostWithoutNamespaces(t, func(t *testing.T, s *sandbox) {
		source := testenv.Dir(t)
		s.write(source+"/file", "mounted\n", 0o644)
		s.Policy = s.Policy.Tmpfs(s.dir + "/scratch").WithLimits(policy.Limits{TmpfsSize: policy.Limit[policy.Bytes]{Value: 1 << 20}})
		s.Policy.Grants = append(s.Policy.Grants, policy.Grant{Kind: policy.ReadOnly, Path: policy.Path{Text: "/data"}, From: policy.Path{Text: source}})
		s.AcceptGaps = []string{"mount-rename", "tmpfs-on-host", "tmpfs-size-limit"}
		for i, gap := range s.AcceptGaps {
			s.AcceptGaps[i] = "pass-env"
			s.expect(s.sh("echo ran"), run.StatusFailure, gap)
			s.AcceptGaps[i] = gap
		}
		s.expect(s.sh("mkdir scratch && cat "+source+"/file"), 0, "^mounted\n$")
	})
}

func TestRunTurnsToLandlockWhereBwrapCannotStart(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		s := newSandbox(t, "", user)
		once := func(pattern string) {
			t.Helper()
			cmd := s.command("/bin/sh", "-c", "echo started >>log; /bin/cat - log; /bin/rm log")
			cmd.Stdin = strings.NewReader("input\n")
			s.expect(cmd, 0, "^"+pattern+"input\nstarted\n$")
		}
		once("")
		s.InContainer = true
		once("warning: using the landlock backend: [^\n]*user namespaces[^\n]*\n")
		s.Backend = run.Bwrap
		s.expect(s.sh("echo ran"), run.StatusFailure, "user namespaces")
		s.Backend, s.InContainer, s.env = "", false, append(s.env, "PATH=/nonexistent")
		once("warning: using the landlock backend: bwrap is not installed\n")
	})
}

// Docker's filter also stops the supervisor under bwrap, which must not be what the user hears of.
func TestADenyInsideAGrantHoldsInAContainerByDefault(t *testing.T) {
	t.Parallel()
	s := callersSandbox(t)
	s.write(".env", "dummy", 0o644)
	s.Backend, s.InContainer, s.Policy = "", true, s.Policy.Deny("**/.env")
	s.expect(s.sh("echo ran; cat .env"), 1, "^warning: using the landlock backend[^\n]*\nran\n.*Permission denied")
}
