package toolconfig

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
)

// oneText is a file system in which every file has the same content.
type oneText struct {
	host.FS
	text string
}

func (o oneText) ReadFile(string, int64) ([]byte, error) { return []byte(o.text), nil }

func FuzzTokenStaysOutside(f *testing.F) {
	const token = "dummy0123456789abcdefXYZ"
	places := []struct{ tool, file, before, entry, after string }{
		{"npm", ".npmrc", "save-exact=true", "//example.org/:_authToken=%s", "omit[]=dev"},
		{"bun", ".npmrc", "ignore-scripts", "registry=https://ada:%s@example.org/", ""},
		{"deno", ".npmrc", "registry=https://example.org/", "_auth=%s", ""},
		{"yarn", ".yarnrc.yml", "enableScripts: false", "npmAuthToken: %s", ""},
		{"pip", ".pip/pip.conf", "[global]\npre = true", "index-url = https://ada:%s@example.org/", ""},
		{"go", ".config/go/env", "GOFLAGS=-mod=mod", "GOPROXY=https://ada:%s@example.org", ""},
		{"bundler", ".bundle/config", `BUNDLE_FROZEN: "true"`, `BUNDLE_EXAMPLE__ORG: "ada:%s"`, ""},
		{"hex", ".hex/hex.config", "{offline,true}.", `{api_key,<<"%s">>}.`, ""},
		{"cargo", ".cargo/config.toml", "[registry]", `token = "%s"`, ""},
		{"uv", ".config/uv/uv.toml", "", `index-url = "https://ada:%s@example.org/"`, ""},
		{"gradle", ".gradle/gradle.properties", "org.gradle.caching=true", "repoPassword=%s", ""},
		{"maven", ".m2/settings.xml", "<settings><offline>true</offline><servers><server>", "<password>%s</password>", "</server></servers></settings>"},
		{"nuget", ".nuget/NuGet/NuGet.Config", "<configuration><packageSources/><packageSourceCredentials><a>",
			`<add key="ClearTextPassword" value="%s"/>`, "</a></packageSourceCredentials></configuration>"},
	}
	for i, place := range places {
		f.Add(uint8(i), place.before, place.after)
		f.Add(uint8(i), "0", "")
		f.Add(uint8(i), "offline,", "")
	}
	f.Fuzz(func(t *testing.T, which uint8, before, after string) {
		if strings.Contains(decode([]byte(before))+decode([]byte(after)), "dummy") {
			return
		}
		place := places[int(which)%len(places)]
		text := before + "\n" + fmt.Sprintf(place.entry, token) + "\n" + after
		m := Machine{
			Host:        host.Host{OS: host.Linux, Home: "/home/ada", Files: oneText{host.NewMemory("/home/ada/" + place.file), text}},
			ProjectDirs: []string{"/home/ada/app"},
			Program:     func(string) (string, string) { return "", "" },
		}
		m.Follow = func(name string) (string, host.Kind) {
			kind, _ := m.Files.Kind(name)
			return name, kind
		}
		got := Tools[place.tool].Read(m)
		if strings.Contains(fmt.Sprint(got), token) || len(got.Files) > 0 && strings.Contains(decode([]byte(text)), token) {
			t.Errorf("%s passes on the token of %q: %v", place.tool, text, got)
		}
		// The control: without the file, the result is another.
		m.Files = host.NewMemory()
		if before == place.before && after == place.after && fmt.Sprint(got) == fmt.Sprint(Tools[place.tool].Read(m)) {
			t.Errorf("%s did not read %s", place.tool, place.file)
		}
	})
}
