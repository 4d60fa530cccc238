package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// oneProject is a project of the user who runs the tests, for tools that are too slow to try as each.
func oneProject(t *testing.T, path string, tools ...string) project {
	t.Parallel()
	return newProject(t, testenv.Caller(), tools...).with("PATH=" + path + ":/usr/bin:/bin")
}

// countingRegistry serves a package under any name, and counts its downloads.
func (p project) countingRegistry() (address string, downloads *atomic.Int32) {
	p.files("../package/package.json", `{"name": "greet", "version": "1.0.0"}`, "../package/index.js", `module.exports = "hello"`)
	digest := p.outside("cd ..; tar czf greet.tgz package; sha1sum greet.tgz")[:40]
	downloads = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			downloads.Add(1)
			http.ServeFile(w, r, p.path("greet.tgz"))
			return
		}
		fmt.Fprintf(w, `{"name": %[1]q, "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00.000Z"}, "versions": {"1.0.0":
			{"name": %[1]q, "version": "1.0.0", "dist": {"shasum": %q, "tarball": "http://%s/greet/-/greet-1.0.0.tgz"}}}}`, r.URL.Path[1:], digest, r.Host)
	}))
	p.Cleanup(server.Close)
	return server.Listener.Addr().String(), downloads
}

func TestJavaScriptToolsDownloadOnce(t *testing.T) {
	for _, c := range []struct{ tool, preset, work string }{
		{"pnpm", "node", "pnpm install; node main.cjs"},
		{"bun", "bun", "bun install; bun main.cjs"},
		{"deno", "deno", "deno install; deno run -A main.cjs"},
	} {
		for _, backend := range []string{"bwrap", "landlock"} {
			t.Run(c.tool+"/"+backend, func(t *testing.T) {
				p := oneProject(t, testenv.Prefix(t, c.tool)+"/bin", "node")
				registry, downloads := p.countingRegistry()
				p.files("../home/.npmrc", "registry=http://"+registry+"/\n//"+registry+"/:_authToken=dummy-token\n",
					"package.json", `{"dependencies": {"greet": "1"}}`, "main.cjs", `console.log(require("greet"), "there")`)
				flags := "--backend " + backend + " --use secrets --use " + c.preset + " --rw . --allow-host " + registry
				for range 2 {
					p.want(p.warned(flags, "rm -rf node_modules; "+c.work), "hello there")
				}
				if n := downloads.Load(); n != 1 {
					t.Errorf("%d downloads", n)
				}
				p.refuses(flags, "env | grep dummy-token", `grep -r dummy-token "$XDG_CACHE_HOME" ~/.npmrc`)
			})
		}
	}
}

func TestPnpmKeepsScopedRegistries(t *testing.T) {
	p := oneProject(t, testenv.Prefix(t, "pnpm")+"/bin")
	p.files("../home/.npmrc", "@team:registry=https://example.org/team/\n@own:registry=https://example.org/user/\n//example.org/:_authToken=dummy-token\n",
		"package.json", "{}", ".npmrc", "@own:registry=https://example.org/project/\n")
	p.agrees("--use node --use secrets --rw .", "pnpm config get @team:registry; pnpm config get @own:registry", "/team/", "/project/")
}

func TestBunKeepsItsSettings(t *testing.T) {
	p := oneProject(t, testenv.Prefix(t, "bun")+"/bin")
	const flags = "--use bun --use secrets --rw ."
	p.files("../home/.bunfig.toml", "[install]\nexact = true\n")
	p.want(p.inside(flags, "cat ~/.bunfig.toml"), "exact")
	p.files("../home/.bunfig.toml", "[install.registry]\ntoken = 'dummy-token'\n")
	p.want(p.warned(flags, "! cat ~/.bunfig.toml"), "bun runs without")
}

func TestMavenPreset(t *testing.T) {
	p := oneProject(t, "/usr/bin", "mvn")
	// Debian's libraries serve as the mirror, which only the user's settings name.
	p.files("../home/.m2/settings.xml", `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
		<servers><server><id>debian</id><password>dummy-token</password></server></servers>
		<mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>file:///usr/share/maven-repo</url></mirror></mirrors></settings>`,
		"pom.xml", "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId><version>1</version></project>",
		"src/main/java/App.java", `class App { public static void main(String[] a) { System.out.println("hello"); } }`)
	const flags = "--use java --use secrets --rw . --backend "
	const build = "rm -rf target; mvn -B -q -Dmaven.compiler.source=11 -Dmaven.compiler.target=11 " +
		"org.apache.maven.plugins:maven-compiler-plugin:$(ls -v /usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin | tail -1):compile"
	p.want(p.warned(flags+"bwrap", build+"; java -cp target/classes App"), "hello")
	p.want(p.warned(flags+"landlock", build+" --offline; java -cp target/classes App"), "hello")
	p.refuses(flags+"bwrap", "cat ~/.m2/settings.xml", `grep -r dummy-token "$XDG_CACHE_HOME"`)

	p.files("Temp.java", `class Temp { public static void main(String[] a) throws Exception { java.io.File.createTempFile("made", null); } }`)
	p.warned(flags+"landlock", "java Temp.java")
}

func TestGradlePreset(t *testing.T) {
	prefix := testenv.Prefix(t, "gradle")
	p := oneProject(t, prefix+"/bin").with("JAVA_HOME=" + prefix + "/lib/jvm")
	p.files("../home/.gradle/gradle.properties", "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -Xmx512m -Dgreeting=hello\nrepoLogin=dummy-token\n",
		"build.gradle", `plugins { id "java" }
			println "${System.getProperty("greeting")} ${findProperty("repoLogin")}"`,
		"src/main/java/App.java", "class App {}")
	p.want(p.warned("--use java --use secrets --rw .", "gradle --offline -q jar; jar tf build/libs/*.jar"), "hello null", "App.class")
	p.outside("test -d ~/.cache/cordonc/project-*/java/.gradle/caches; test ! -e ~/.gradle/caches")
}

func TestDotnetPreset(t *testing.T) {
	p := oneProject(t, testenv.Prefix(t, "dotnet-sdk")+"/lib/dotnet")
	p.files("../home/.nuget/NuGet/NuGet.Config", `<configuration><packageSources><clear/><add key="team" value="/usr/share"/></packageSources>
		<packageSourceCredentials><team><add key="ClearTextPassword" value="dummy-token"/></team></packageSourceCredentials></configuration>`,
		"app.csproj", `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType>
			<TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework><RunAnalyzers>false</RunAnalyzers></PropertyGroup></Project>`,
		"Program.cs", `System.Console.WriteLine(6 * 7);`, "trustedroots/tls.pem", "dummy-token")
	// This backend is the harder one: .NET would rather use /tmp.
	const flags = "--use dotnet --use secrets --rw . --backend landlock"
	p.want(p.inside(flags, `dotnet run; grep -o /usr/share obj/project.assets.json; cat "$(dirname "$(command -v dotnet)")"/sdk/*/trustedroots/*.pem >/dev/null`), "42\n/usr/share")
	p.refuses(flags, "cat trustedroots/tls.pem", `grep -r dummy-token "$XDG_CACHE_HOME"`)
}

func TestBrowserPreset(t *testing.T) {
	p := oneProject(t, "/usr/bin", "chromium")
	p.files("page.html", "<body><script>document.write('sum ', 6 * 7)</script>", "../home/.config/chromium/Default/Cookies", "dummy-token",
		"../home/.cache/ms-playwright/chromium-1/chrome", "downloaded")
	const flags = "--use browser --rw ."
	p.want(p.warned(flags, `chromium --headless --dump-dom --screenshot=page.png "file://$PWD/page.html"; head -c4 page.png`), "sum 42", "PNG")
	p.want(p.inside(flags, `cat "$PLAYWRIGHT_BROWSERS_PATH/chromium-1/chrome"; mkdir "$PUPPETEER_CACHE_DIR"`), "downloaded")
	p.refuses(flags, "cat ~/.config/chromium/Default/Cookies", `touch "$PLAYWRIGHT_BROWSERS_PATH/new"`)
}

func TestSecretsTellsToolchainsFromProjects(t *testing.T) {
	eachProject(t, nil, func(p project) {
		hidden := strings.Fields(`.dev.vars .dev.vars.staging .dev.vars~ .secrets .streamlit/secrets.toml config/prod.secret.exs
			AuthKey.p8 release.jks lib/ruby/tls.key ssl/cert.pem ../tools/tls.key`)
		shown := strings.Fields(`.dev.vars.example .secrets.baseline ../tools/sdk/9.0.100/trustedroots/codesignctl.pem
			../tools/lib/python3.13/test/certdata/keycert.pem ../home/.sdkman/candidates/a/1/ca.pem`)
		var reads []string
		for _, name := range hidden {
			p.files(name, "x")
			reads = append(reads, "cat "+name)
		}
		for _, name := range shown {
			p.files(name, "x")
		}
		p.files("../tools/bin/python3", "")
		p = p.with("PATH=" + p.path("tools/bin") + ":/usr/bin:/bin")
		const flags = "--rw . --ro ../tools --ro ../home/.sdkman"
		p.inside(flags, strings.Join(reads, "\n"))
		p.inside(flags+" --use secrets", "cat "+strings.Join(shown, " "))
		p.refuses(flags+" --use secrets", reads...)
	})
}
