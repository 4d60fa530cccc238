package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// onFakeHost runs a script on a host that bwrap makes up with the options, and returns all its output.
func (p project) onFakeHost(options, script string) string {
	p.Helper()
	args := strings.Fields(strings.ReplaceAll("--unshare-user --unshare-net "+options, "@", p.dir))
	cmd := p.start("bwrap", append(args, "--setenv", "CORDONC", p.path("cordonc"), "sh", "-ec", "exec 2>&1; "+script)...)
	return strings.TrimSpace(p.output(cmd))
}

// systemd's name service reads users from /run/userdb, which the sandbox sees no more than it does sssd's socket.
func TestUserOfANameServiceHasAName(t *testing.T) {
	t.Parallel()
	if found, _ := filepath.Glob("/usr/lib/*/libnss_systemd.so.2"); found == nil {
		testenv.Unavailable(t, "libnss-systemd is not installed")
	}
	p := newProject(t, testenv.Caller(), "getent")
	user := `{"userName": "remote", "uid": 54321, "gid": 54322, "homeDirectory": "/home/remote", "shell": "/bin/sh"}`
	other, group := `{"userName": "other", "uid": 54329}`, `{"groupName": "staffers", "gid": 54322, "members": ["other"]}`
	p.files("db/remote.user", user, "db/54321.user", user, "db/other.user", other, "db/staffers.group", group, "db/54322.group", group,
		"nsswitch.conf", "passwd: files systemd\ngroup: files systemd\n",
		"plain.hcl", "", "supervised.hcl", `read_write = ["."]`+"\n"+`deny = ["**/.env"]`, "etc.hcl", `read_only = ["/etc/passwd", "/etc/group"]`)
	const host = "--uid 54321 --gid 54322 --dev-bind / / --tmpfs /run --ro-bind @/project/db /run/userdb --ro-bind @/project/nsswitch.conf /etc/nsswitch.conf"
	p.want(p.onFakeHost(host, "whoami; getent passwd other"), "remote", "54329")
	// Under a rootless OCI runtime the caller is root.
	for _, backend := range []string{"bwrap", "landlock"} {
		got := p.onFakeHost(host, `for policy in plain supervised etc; do $CORDONC run $policy.hcl --backend `+backend+` -- sh -c '
			echo $(whoami) $(id -gn) $(id -un 0) $(getent passwd other) $(grep -c other /etc/group)
			if (: >>/etc/passwd) 2>/dev/null; then echo writable; fi'; done`)
		if want := strings.Repeat("\nremote staffers root 0", 3)[1:]; got != want {
			t.Errorf("under %s, got:\n%s\nwant:\n%s", backend, got, want)
		}
	}
}

// ownEtc is a host with this machine's programs, and the test's etc.
const ownEtc = "--ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 " +
	"--bind /proc /proc --dev /dev --tmpfs /tmp --bind @ @ --bind @/project/etc /etc "

func TestBaselineShowsNoSecretOfEtc(t *testing.T) {
	eachProject(t, nil, func(p project) {
		const fedora = "java/java-21-openjdk/java-21-openjdk-21.0.8/"
		shown := []string{
			"java-17-openjdk/security/java.security", "maven/m2.conf", "chromium.d/default-flags", "fonts/fonts.conf", "ld-musl-x86_64.path",
			fedora + "conf/security/java.security", fedora + "lib/security/default.policy", "pki/tls/openssl.cnf", "crypto-policies/config",
		}
		hidden := []string{
			"maven/settings.xml", "pip.conf", "npmrc", "gitconfig", "netrc", "environment", "profile.d/proxy.sh", "nixos/configuration.nix",
			"nix/netrc", "machine-id", "shadow", "ssl/private/key", "pki/tls/private/key", "chromium.d/apikeys", "chromium/policies/enrollment/token",
			"java-17-openjdk/management/jmxremote.password", "java-17-openjdk/net.properties", "java-17-openjdk/security/server.jks",
			fedora + "conf/management/jmxremote.password", fedora + "conf/net.properties",
		}
		for _, name := range shown {
			p.files("etc/"+name, "shown\n")
		}
		for _, name := range hidden {
			p.files("etc/"+name, "dummy secret\n")
		}
		p.outside("ln -s ../../shadow etc/java-17-openjdk/security/link.policy")
		for _, backend := range []string{"bwrap", "landlock"} {
			got := p.onFakeHost(ownEtc, "$CORDONC run --allow-host example.org --backend "+backend+" -- sh -c 'cd /etc; cat "+
				strings.Join(append(shown, hidden...), " ")+" java*/security/link.policy; echo >>maven/m2.conf && echo writable; true' 2>/dev/null")
			p.expect(got, strings.Repeat("shown\n", len(shown)))
		}
	})
}

func TestProgramsInAStoreRun(t *testing.T) {
	eachProject(t, nil, func(p project) {
		for _, name := range []string{"system/sw/bin/a", "user/bin/b", "home/bin/c", "default/bin/d", "system/profile/bin/e"} {
			p.files("store/"+name, "#!/bin/sh\necho "+filepath.Base(name)+"\n")
		}
		p.files("store/etc/os-release", "ID=nixos\n", "store/etc/profiles/per-user/", "", "etc/profiles/per-user/", "")
		p.outside(`chmod -R +x store; ln -s /nix/store/etc etc/static; ln -s /etc/static/os-release etc/os-release
			ln -s /nix/store/user store/etc/profiles/per-user/me; ln -s /etc/static/profiles/per-user/me etc/profiles/per-user/me
			mkdir -p ~/.local/state/nix/profiles; cd ~/.local/state/nix/profiles
			ln -s /nix/store/home profile-1-link; ln -s profile-1-link profile; ln -s $PWD/profile ~/.nix-profile`)
		host := ownEtc + "--ro-bind @/project/store /nix/store --ro-bind @/project/store /gnu/store --symlink /nix/store/system /run/current-system " +
			"--symlink /gnu/store/default /nix/var/nix/profiles/default"
		for _, backend := range []string{"bwrap", "landlock"} {
			p.expect(p.onFakeHost(host, `
				PATH=/run/current-system/sw/bin:/etc/profiles/per-user/me/bin:~/.nix-profile/bin:/nix/var/nix/profiles/default/bin:/run/current-system/profile/bin:$PATH
				$CORDONC run --backend `+backend+` -- sh -c 'echo $(a; b; c; d; e; cat /etc/os-release)'`), "a b c d e ID=nixos")
		}
	})
}

func TestDenyingPtmx(t *testing.T) {
	eachEnforcer(t, func(b bench, run enforcer) {
		for deny, want := range map[string]string{"/dev/absent": "opened", "/dev/ptmx": "refused", "/dev/ptm*": "refused"} {
			b.write("p.hcl", `deny = ["`+deny+`"]`)
			b.expect(run(b, "p.hcl", `(: <>/dev/ptmx) 2>/dev/null && echo opened || echo refused`), want)
		}
	})
}
