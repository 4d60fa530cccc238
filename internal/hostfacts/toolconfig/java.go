package toolconfig

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/hostfacts/credential"
)

// javaHome is what the java preset makes user.home, relative to the cache.
const javaHome = "java"

var maven = Tool{
	copied: func(m Machine) []copiedFile {
		return []copiedFile{
			{m.Home + "/.m2/settings.xml", javaHome + "/.m2/settings.xml", filterXML(`offline interactiveMode mirrors pluginGroups activeProfiles
				profiles/profile/id profiles/profile/activation profiles/profile/repositories profiles/profile/pluginRepositories
				profiles/profile/properties/maven.compiler.* profiles/profile/properties/project.build.*`)},
			{m.Home + "/.m2/toolchains.xml", javaHome + "/.m2/toolchains.xml", filterXML("toolchain/type toolchain/provides toolchain/configuration/jdkHome")},
		}
	},
	shown: func(m Machine) []shownFile {
		_, mvn := m.Program("mvn")
		if mvn == "" {
			return nil
		}
		conf, _ := m.Follow(path.Join(mvn, "../../conf"))
		if conf == "" {
			return nil
		}
		return []shownFile{{conf + "/settings.xml", true}, {conf + "/toolchains.xml", true}}
	},
	hasCredential: inMavenSettings,
}

// inMavenSettings reports whether a file has a credential, even in a comment, other than the examples that Maven ships.
func inMavenSettings(text string) bool {
	examples := []string{"", "proxypass", "repopwd", "optional; leave empty if not used."}
	for _, tag := range []string{"<password", "<passphrase"} {
		for _, rest := range strings.Split(text, tag)[1:] {
			if value, _, _ := strings.Cut(strings.TrimPrefix(rest, ">"), "</"); !slices.Contains(examples, value) && !strings.HasPrefix(value, "${env.") {
				return true
			}
		}
	}
	return strings.Contains(text, "<httpHeaders") || credential.InValue(text)
}

var gradle = Tool{
	copied: func(m Machine) []copiedFile {
		return []copiedFile{{gradleHome(m) + "/gradle.properties", javaHome + "/.gradle/gradle.properties",
			filterProperties("org.gradle.caching", "org.gradle.configur", "org.gradle.console", "org.gradle.daemon", "org.gradle.dependency.", "org.gradle.java.",
				"org.gradle.jvmargs", "org.gradle.parallel", "org.gradle.warning.", "org.gradle.workers.", "kotlin.")}}
	},
	// Init scripts are programs, in which no search could be sure to find a password. They are only reported.
	shown: func(m Machine) []shownFile {
		dir := gradleHome(m)
		scripts := []shownFile{{path: dir + "/init.gradle"}, {path: dir + "/init.gradle.kts"}}
		entries, _ := m.Files.ReadDir(dir + "/init.d") // Most have none.
		for _, entry := range entries {
			if strings.HasSuffix(strings.TrimSuffix(entry.Name, ".kts"), ".gradle") {
				scripts = append(scripts, shownFile{path: dir + "/init.d/" + entry.Name})
			}
		}
		slices.SortFunc(scripts, func(a, b shownFile) int { return strings.Compare(a.path, b.path) })
		return scripts
	},
}

func gradleHome(m Machine) string { return cmp.Or(m.Env["GRADLE_USER_HOME"], m.Home+"/.gradle") }
