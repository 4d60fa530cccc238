package toolconfig

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestCopiesKeepSettingsAndNoSecret(t *testing.T) {
	for _, c := range []struct{ tool, file, text, want string }{
		{"npm", ".npmrc", "@a:registry=https://ada:dummy@example.org/\n//example.org/:_authToken=dummy", `@a:registry="https://example.org/"`},
		{"maven", ".m2/settings.xml", "\ufeff" + `<?xml version="1.0" encoding="ISO-8859-1"?><settings xmlns="urn:a" xmlns:b="urn:b" b:c="d">
			<servers><server><password>dummy</password></server></servers><mirrors><!-- dummy --><mirror><url>https://ada:dummy@example.org/</url></mirror></mirrors>
			<profiles><profile><properties><odd>dummy</odd><maven.compiler.release>17</maven.compiler.release></properties></profile></profiles></settings>`,
			"<settings><mirrors><mirror><url>https://example.org/</url></mirror></mirrors>" +
				"<profiles><profile><properties><maven.compiler.release>17</maven.compiler.release></properties></profile></profiles></settings>"},
		{"gradle", ".gradle/gradle.properties", "odd=a\\\r\n  org.gradle.caching=dummy\r\n# why \\\norg.gradle.jvmargs=-Xmx1g \\\n  -Xss1m\n" +
			"kotlin.daemon.jvmargs=-Dhttp.proxyPassword\\=dummy\norg.gradle.project.odd=dummy\norg.gradle.parallel=true", "org.gradle.jvmargs=-Xmx1g-Xss1morg.gradle.parallel=true"},
		{"nuget", ".nuget/NuGet/NuGet.Config", `<configuration><packageSources><clear/><add key="a" value="https://ada:dummy@example.org/"/></packageSources>
			<apikeys><add key="a" value="dummy"/></apikeys><config><add key="http_proxy.password" value="dummy"/></config></configuration>`,
			`<configuration><packageSources><clear></clear><addkey="a"value="https://example.org/"></add></packageSources><config></config></configuration>`},
	} {
		config := Tools[c.tool].Read(machineWith(t, c.file, c.text))
		all := strings.Join(slices.Collect(maps.Values(config.Copies)), "")
		if got := strings.Join(strings.Fields(all), ""); got != c.want || config.Lost != nil {
			t.Errorf("%s: lost %v\n got %s\nwant %s", c.file, config.Lost, got, c.want)
		}
	}
}

func TestMavensOwnSettingsAreJudged(t *testing.T) {
	for text, want := range map[string]bool{
		"<!-- <password>repopwd</password> -->": false, "<password>${env.PASSWORD}</password>": false,
		"<!-- <password>dummy</password> -->": true, "<passphrase >dummy</passphrase>": true, "<url>https://ada:dummy@example.org</url>": true,
	} {
		if got := inMavenSettings(text); got != want {
			t.Errorf("%s: %v", text, got)
		}
	}
}
