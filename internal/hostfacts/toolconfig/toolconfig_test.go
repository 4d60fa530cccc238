package toolconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

func TestSettingsArePassedOnOrReportedLost(t *testing.T) {
	for _, c := range []struct{ tool, file, text, want, lost string }{
		{"npm", ".npmrc", "\ufeffignore-scripts\r\nomit[]=dev\r\nomit[]=peer ; why\r\n_authToken=dummy\r\nprefix=/x", "npm_config_ignore_scripts:true npm_config_omit:dev\n\npeer", ""},
		{"npm", ".npmrc", "\xff\xfet\x00a\x00g\x00=\x00a\x00", "npm_config_tag:a", ""},
		{"npm", ".npmrc", `registry="https://ada:dummy@example.org/"`, "npm_config_registry:https://example.org/ pnpm_config_npmrc_auth_file:npmrc", ""},
		{"npm", ".npmrc", "registry=https://example.org/dummy0123456789abc/", "", "registry"},
		{"npm", ".npmrc", "@team:registry=https://example.org/dummy0123456789abc/", "", "@team:registry"},
		{"bun", ".npmrc", "@team:registry=https://example.org/", "", "@team:registry"},
		{"maven", ".m2/settings.xml", "<settings><dummy></settings>", "", "well-formed"},
		{"maven", ".m2/settings.xml", "<settings><mirrors><url>https://example.org/dummy0123456789abc/</url></mirrors></settings>", "", "may contain a token"},
		{"gradle", ".gradle/init.d/mirror.gradle", "password 'dummy'", "", "mirror.gradle"},
		{"npm", ".npmrc", strings.Repeat("#", maxFileBytes+1), "", "larger than the limit"},
		{"npm", "app/.npmrc", "save-exact=true", "", ""},
		{"npm", "app/.npmrc", "save-exact=true\n_auth=dummy", "npm_config_save_exact:true", ""},
		{"yarn", ".yarnrc.yml", "enableScripts: false # why\nnpmScopes:\n  a:\n    npmAuthToken: dummy\n", "YARN_ENABLE_SCRIPTS:false", "NPM_SCOPES"},
		{"hex", ".hex/hex.config", "{api_key,<<\"dummy\">>}.\n{mirror_url,<<\"https://example.org\">>}.\n{offline,true}.\n", "HEX_MIRROR_URL:https://example.org HEX_OFFLINE:true", ""},
		{"cargo", ".cargo/config.toml", "[registry]\ntoken = 'dummy'", "", "contains a credential"},
	} {
		got := Tools[c.tool].Read(machineWith(t, c.file, c.text))
		if diff := cmp.Diff("map["+c.want+"]", fmt.Sprint(got.Env)); diff != "" {
			t.Errorf("%.80q:\n%s", c.text, diff)
		}
		if lost := fmt.Sprint(got.Lost); (len(got.Lost) == 0) != (c.lost == "") || !strings.Contains(lost, c.lost) || strings.Contains(lost, "dummy") || got.Files != nil {
			t.Errorf("%.80q: lost %s, shown %q", c.text, lost, got.Files)
		}
	}
}

// machineWith returns a machine whose home has one file.
func machineWith(t *testing.T, name, text string) Machine {
	home := testenv.Dir(t)
	file := filepath.Join(home, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	m := Machine{Host: host.Host{OS: host.Linux, Home: home, Files: host.Disk()}, ProjectDirs: []string{home + "/app"}}
	m.Program = func(string) (string, string) { return "", "" }
	m.Follow = func(name string) (string, host.Kind) {
		found, kind, _ := policy.RealPath(m.Host, name)
		return found, kind
	}
	return m
}
