package sbpl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/testenv/seatbelt"
	"github.com/cordonc/cordonc/policy"
)

// compiled is a profile, as text and as the model of Seatbelt reads it.
type compiled struct {
	*testing.T
	*seatbelt.Profile
	text     string
	problems diag.List
}

// mac returns a host with the files, or the reference host if there are none.
func mac(files ...string) host.Host {
	h := host.Reference(host.Darwin, host.ARM64)
	if len(files) > 0 {
		h.Files = host.NewMemory(files...)
	}
	return h
}

func compileOn(t *testing.T, h host.Host, p policy.Policy) (sbpl.Profile, diag.List) {
	t.Helper()
	r, problems := policy.Resolve(p, h, policy.ResolveOptions{})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return sbpl.Compile(r)
}

func build(t *testing.T, h host.Host, p policy.Policy, launch sbpl.Launch) compiled {
	t.Helper()
	profile, problems := compileOn(t, h, p)
	text, err := profile.For(launch)
	if err != nil {
		t.Fatal(err)
	}
	model, err := seatbelt.Parse(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return compiled{t, model, text, problems}
}

func (c compiled) expect(want bool, request seatbelt.Request) {
	c.Helper()
	if c.Allows(request) != want {
		c.Errorf("allows %+v = %v in\n%s", request, !want, c.text)
	}
}

// files checks an operation on paths. A final "/" marks a directory.
func (c compiled) files(want bool, operation string, paths ...string) {
	c.Helper()
	for _, path := range paths {
		request := seatbelt.Request{Operation: operation, Path: path, Vnode: "REGULAR-FILE"}
		if dir, found := strings.CutSuffix(path, "/"); found {
			request.Path, request.Vnode = dir, "DIRECTORY"
		}
		c.expect(want, request)
	}
}

func (c compiled) reports(want ...string) {
	c.Helper()
	var got []string
	for _, problem := range enforce.Accept(c.problems, compile.SBPL.Enforcer(), &policy.Resolved{}) {
		got = append(got, problem.Level.String()+" "+problem.Code)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		c.Errorf("reports %q, want %q", got, want)
	}
}

func TestRulesOnSystemLinksLandUnderPrivate(t *testing.T) {
	p := policy.New().ReadWrite("/tmp/w").ReadOnly("/etc", "/var/log").Deny("/etc/ssh", "/tmp/w/*.key", "/var/log/auth")
	c := build(t, mac(), p, sbpl.Launch{})
	c.files(true, "file-write-data", "/private/tmp/w/a")
	c.files(true, "file-read-data", "/private/etc/hosts", "/private/var/log/a")
	c.files(true, "file-read-metadata", "/etc", "/tmp", "/private", "/private/tmp")
	c.files(false, "file-read-data", "/private/etc/ssh/key", "/private/tmp/w/a.key", "/private/var/log/auth", "/private/tmp/")
	c.reports()
}

func TestWildcardsCoverFilesThatAppearLater(t *testing.T) {
	c := build(t, mac(), policy.New().ReadWrite(".").DenyExcept([]string{"**/.env*", "**/cl\u00e9"}, []string{"**/.env.example"}), sbpl.Launch{})
	if !strings.Contains(c.text, "(regex ") || strings.Contains(c.text, "(?") {
		t.Errorf("want a regex of plain groups in\n%s", c.text)
	}
	for _, operation := range []string{"file-read-data", "file-write-create", "file-link", "file-clone", "process-exec*", "file-map-executable"} {
		c.files(false, operation, "/project/.env", "/project/a\nb/.ENV.local/x", "/project/cle\u0301", "/other/.env.example")
		c.files(true, operation, "/project/a/.env.example", "/project/xenv")
	}
	c.reports()
}

func TestHostsAndPorts(t *testing.T) {
	p := policy.New().WithAllowHosts("example.org").WithLoopbackPorts(5432, 6379).WithListenPorts(3000).WithDenyHosts("[::1]:6379")
	for _, p := range []policy.Policy{p, p.WithAllowNetwork(true)} {
		c := build(t, mac(), p, sbpl.Launch{ProxyPort: 3128})
		for remote, want := range map[string]bool{
			"localhost:3128": true, "localhost:5432": true, "localhost:6379": false, "localhost:3000": false, "example.org:443": false, "example.org:5432": false,
		} {
			c.expect(want, seatbelt.Request{Operation: "network-outbound", Protocol: "tcp", Local: "localhost:3000", Remote: remote})
		}
		c.expect(true, seatbelt.Request{Operation: "network-bind", Protocol: "tcp", Local: "localhost:3000"})
		c.expect(false, seatbelt.Request{Operation: "network-bind", Protocol: "tcp", Local: "localhost:3001"})
		c.expect(false, seatbelt.Request{Operation: "network-outbound", Path: "/private/var/run/mDNSResponder"})
		c.expect(false, seatbelt.Request{Operation: "mach-lookup", Name: "com.apple.trustd.agent"})
		c.reports("error listen-beyond-loopback")
	}
}

func TestNetwork(t *testing.T) {
	to := func(protocol, remote string) seatbelt.Request {
		return seatbelt.Request{Operation: "network-outbound", Protocol: protocol, Remote: remote}
	}
	for _, mode := range []struct {
		name  string
		on    bool
		proxy uint16
	}{{"off", false, 0}, {"on", true, 0}, {"proxied", false, 3128}} {
		t.Run(mode.name, func(t *testing.T) {
			c := build(t, mac(), policy.New().ReadWrite("/var/run").WithAllowNetwork(mode.on), sbpl.Launch{ProxyPort: mode.proxy})
			c.expect(mode.name != "off", to("tcp", "localhost:3128"))
			for _, request := range []seatbelt.Request{
				to("tcp", "example.org:3128"), to("tcp", "localhost:5432"), to("udp", "localhost:3128"),
				{Operation: "network-bind", Protocol: "tcp", Local: "localhost:3000"},
				{Operation: "network-outbound", Path: "/private/var/run/mDNSResponder"},
				{Operation: "mach-lookup", Name: "com.apple.trustd.agent"},
				{Operation: "mach-lookup", Name: "com.apple.dnssd.service"},
			} {
				c.expect(mode.on, request)
			}
			c.files(false, "network-outbound", "/private/var/run/docker.sock")
		})
	}
}

func TestSocketsDevicesAndServicesMustBeNamed(t *testing.T) {
	p := policy.New().ReadWrite("/p").Sockets("/p/db", "/p/denied").Devices("/dev/disk2").Deny("/p/denied", "/dev/zero").WithMachServices("org.example.a")
	c := build(t, mac("/p/db=", "/p/denied=", "/p/agent=", "/dev/disk2%"), p, sbpl.Launch{})
	c.files(true, "network-outbound", "/p/db")
	c.files(false, "network-outbound", "/p/denied", "/p/agent")
	c.files(true, "file-ioctl", "/dev/disk2")
	c.files(true, "file-write-data", "/dev/disk2", "/dev/null")
	c.files(false, "file-write-data", "/dev/disk3", "/dev/zero")
	c.expect(true, seatbelt.Request{Operation: "mach-lookup", Name: "org.example.a"})
	c.expect(true, seatbelt.Request{Operation: "signal", Facts: []string{"target same-sandbox"}})
	for _, request := range []seatbelt.Request{
		{Operation: "mach-lookup", Name: "com.apple.SecurityServer"},
		{Operation: "signal", Facts: []string{"target others"}},
		{Operation: "process-info-pidinfo", Facts: []string{"target others"}},
		{Operation: "sysctl-read", Name: "kern.procargs2"},
		{Operation: "system-fcntl", Facts: []string{"fcntl-command 110"}},
		{Operation: "lsopen"}, {Operation: "appleevent-send"}, {Operation: "nvram*"},
	} {
		c.expect(false, request)
	}
}

func TestLaunchAddsScratchSpaceAndOneTerminal(t *testing.T) {
	const scratch = "/private/var/folders/s"
	p := policy.New().ReadWrite(".").Deny("/var/folders", "~/.ssh", "**/.env")
	c := build(t, mac(), p, sbpl.Launch{Scratch: scratch, Terminal: "/dev/ttys003"})
	c.files(true, "file-write-data", scratch+"/home/.ssh/config", "/dev/ttys003")
	c.files(true, "network-outbound", scratch+"/socket")
	c.files(false, "file-write-data", "/private/var/folders/other", "/dev/ttys004")
	c.files(false, "file-write-unlink", scratch+"/")
	c.files(false, "file-read-data", scratch+"/moved-out-of-the-project/.env")
	c.files(true, "file-ioctl", "/dev/ttys003")
	c.expect(false, seatbelt.Request{Operation: "file-ioctl", Path: "/dev/ttys003", Facts: []string{"ioctl-command 2147578994"}})
}

func TestDirectoriesAboveProtectedFilesStayInPlace(t *testing.T) {
	p := policy.New().ReadWrite("/p").ReadOnly("/p/b/docs").Deny("/p/a/secret", "**/.env")
	c := build(t, mac("/p/a/secret", "/p/b/docs/", "/p/c/d/.env", "/p/free/"), p, sbpl.Launch{})
	c.files(false, "file-write-unlink", "/p/", "/p/a/", "/p/b/", "/p/c/", "/p/c/d/")
	c.files(true, "file-write-unlink", "/p/free/", "/p/a/other", "/p/c/d/other")
	c.reports()
}

func TestDirectoryCannotBeMovedIntoAPattern(t *testing.T) {
	c := build(t, mac("/p/"), policy.New().ReadWrite("/p").WithDenyWrite("**/.git/hooks", "/p/new/key"), sbpl.Launch{})
	c.files(false, "file-write-create", "/p/sub/.git/", "/p/new/")
	c.files(true, "file-write-create", "/p/sub/", "/p/sub/.git", "/p/sub/.git/objects/")
	c.reports("warning pinned-directory", "warning pinned-directory")
}

func TestFloatingPatternHoldsWhereAPresetCanWrite(t *testing.T) {
	p := policy.New().ReadWrite("/cache", "/p").Deny("**/.env")
	p.Grants[0].Origin = policy.FromPreset
	c := build(t, mac(), p, sbpl.Launch{})
	c.files(false, "file-read-data", "/cache/moved/.env")
	c.files(true, "file-read-data", "/cache/moved/other")
	c.reports("warning widened-pattern")
}

func TestGaps(t *testing.T) {
	for name, c := range map[string]struct {
		policy policy.Policy
		want   []string
	}{
		"temporary tmpfs":       {policy.New().Tmpfs("/tmp", "/var/tmp/a"), []string{"warning tmpfs-on-host", "warning tmpfs-on-host"}},
		"tmpfs elsewhere too":   {policy.New().Tmpfs("/tmp", "~"), []string{"error tmpfs-on-host", "warning tmpfs-on-host"}},
		"mount":                 {policy.New().Mount("/data", "tenants/a", policy.ReadOnly), []string{"error mount-rename"}},
		"pattern in everything": {policy.New().ReadWrite("p").WithDenyWrite("p/**/key"), nil},
		"pattern in a part":     {policy.New().ReadWrite(".").WithDenyWrite("p/**/key"), []string{"error denied-path-creation"}},
		"read-only pattern":     {policy.New().ReadOnly(".").Deny("p/**/key"), nil},
	} {
		t.Run(name, func(t *testing.T) { build(t, mac(), c.policy, sbpl.Launch{}).reports(c.want...) })
	}
}

func TestAcceptedMountGivesTheSourceAndCoversThePath(t *testing.T) {
	c := build(t, mac(), policy.New().ReadOnly("/srv").Mount("/srv/data", "/a", policy.ReadWrite).Deny("/srv/data/key"), sbpl.Launch{})
	c.files(true, "file-write-data", "/a/file")
	c.files(false, "file-read-data", "/a/key", "/srv/data/file")
}

func TestOddNamesStayText(t *testing.T) {
	for _, name := range []string{`a b`, `"))(allow default)((`, `$(x)`, `back\slash\`, `-n`, `漢字`, `; a.b+c|^`} {
		p := policy.New().ReadWrite("/" + name).Deny("/" + name + "/*.key")
		p.Grants[0].Path.At = diag.Label("a\n(allow default)\n"+name, "x")
		c := build(t, mac(), p, sbpl.Launch{})
		c.files(true, "file-write-data", "/"+name+"/file")
		c.files(false, "file-read-data", "/"+name+"/a.key", "/other")
	}
}

func TestPathsThatSeatbeltCannotTakeAreRefused(t *testing.T) {
	for path, want := range map[string]string{
		"/a\nb": `"/a\nb"`, "/\xff": `"/\xff"`, strings.Repeat("/abcdefg", 128): "1023 bytes", "/System/Volumes/Data/Users/a": `"/Users/a"`,
	} {
		if _, problems := compileOn(t, mac(), policy.New().Deny(path)); problems.Err() == nil || !strings.Contains(problems.Error(), want) {
			t.Errorf("deny %q: got %v, want an error with %s", path, problems, want)
		}
	}
}

func TestRedundantGrantsCollapseAndSourcesAreNamed(t *testing.T) {
	paths := []string{"/srv"}
	for i := range 3100 {
		paths = append(paths, fmt.Sprint("/srv/", i))
	}
	profile, _ := compileOn(t, mac(), policy.New().ReadOnly(paths...))
	if text := profile.String(); strings.Count(text, `"/srv`) != 1 || !strings.Contains(text, `(subpath "/srv")) ; sbpl_test.go:`) {
		t.Errorf("want one rule, with its source, in\n%.5000s", text)
	}
}

func TestProfileThatWasCutShortIsRefused(t *testing.T) {
	profile, _ := compileOn(t, mac(), policy.New().ReadWrite(".").Deny(".env"))
	before, _, found := strings.Cut(profile.String(), "; deny\n")
	if _, err := seatbelt.Parse(before); !found || err == nil {
		t.Errorf("a profile without its denies was read:\n%s", before)
	}
}

func TestPatternsTimesGrantsHasALimit(t *testing.T) {
	var dirs, patterns []string
	for i := range 400 {
		dirs, patterns = append(dirs, fmt.Sprint("/srv/", i)), append(patterns, fmt.Sprint("**/key", i))
	}
	if _, problems := compileOn(t, mac(), policy.New().ReadOnly(dirs...).Deny(patterns[:5]...)); problems.Err() != nil {
		t.Fatal(problems)
	}
	if _, problems := compileOn(t, mac(), policy.New().ReadOnly(dirs...).Deny(patterns...)); !strings.Contains(fmt.Sprint(problems.Err()), "limit of 100000") {
		t.Errorf("got %v, want the limit", problems)
	}
}

func TestWhatStockProgramsNeed(t *testing.T) {
	r, problems := policy.Resolve(policy.New(), mac(), policy.ResolveOptions{Baseline: policy.New().ReadOnly("/usr")})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	profile, _ := sbpl.Compile(r)
	model, err := seatbelt.Parse(profile.String())
	if err != nil {
		t.Fatal(err)
	}
	c := compiled{T: t, Profile: model, text: profile.String()}
	c.expect(true, seatbelt.Request{Operation: "sysctl-read", Name: "kern.sysv.semmns"})
	c.expect(false, seatbelt.Request{Operation: "sysctl-read", Name: "kern.procargs2"})
	c.files(true, "file-map-executable", "/private/var/db/oah/1/ls.aot")
	c.files(true, "file-read-metadata", "/dev/ttys004")
	c.files(false, "file-read-data", "/private/var/db/oah/1/ls.aot", "/dev/ttys004")
	// Shells outside keep their here-documents here, and run what they read back.
	c.files(false, "file-write-data", "/private/var/tmp/sh-thd-1")
}

func TestAPublishedPortIsOpenOnEveryAddressAndIsNoGap(t *testing.T) {
	c := build(t, mac(), policy.New().WithPublishPorts(8080).WithListenPorts(8080), sbpl.Launch{})
	for local, want := range map[string]bool{"localhost:8080": true, "192.0.2.1:8080": true, "192.0.2.1:8081": false} {
		c.expect(want, seatbelt.Request{Operation: "network-bind", Protocol: "tcp", Local: local})
		c.expect(want, seatbelt.Request{Operation: "network-inbound", Protocol: "tcp", Local: local})
	}
	c.expect(false, seatbelt.Request{Operation: "network-outbound", Protocol: "tcp", Local: "192.0.2.1:8080", Remote: "example.org:8080"})
	c.reports()
}
