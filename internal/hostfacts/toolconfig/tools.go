package toolconfig

import (
	"cmp"
	"path"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// Tools are those whose configuration can be read, by name.
var Tools = map[string]Tool{
	"npm": {
		hidden: npmrcFiles, takesScopes: true, adjust: adjustNpm,
		project: ".npmrc", parse: parseNpmrc, prefix: npmPrefix,
		passed: `registry @*:registry replace_registry_host omit_lockfile_registry_resolved offline prefer_* before min_release_age* minimum_release_age*
			ignore_* allow_* strict_* engine_strict force dry_run audit audit_level save save_* package_lock* lockfile_version shrinkwrap frozen_lockfile
			omit include only production optional legacy_* install_links install_strategy global_style bin_links rebuild_bundle cpu os libc
			tag tag_version_prefix git_tag_version sign_git_* commit_hooks access provenance init_* node_options umask
			auto_install_peers node_linker shamefully_hoist hoist* public_hoist_pattern resolution_mode link_workspace_packages`,
		shown: func(m Machine) []shownFile {
			dir, usual := m.configDir()
			return []shownFile{{dir + "/pnpm/rc", usual}, {dir + "/pnpm/config.yaml", usual}}
		},
	},
	"bun": {
		hidden: npmrcFiles, project: ".npmrc", parse: parseNpmrc, prefix: npmPrefix,
		passed: "registry @*:registry ignore_scripts",
		shown: func(m Machine) []shownFile {
			if dir := m.Env["XDG_CONFIG_HOME"]; dir != "" {
				return []shownFile{{dir + "/.bunfig.toml", false}}
			}
			return []shownFile{{m.Home + "/.bunfig.toml", m.keepsHome()}}
		},
	},
	"deno": {
		hidden: npmrcFiles, project: ".npmrc", parse: parseNpmrc, prefix: npmPrefix,
		passed: "registry @*:registry", adjust: adjustDeno,
	},
	"maven":  maven,
	"gradle": gradle,
	"nuget": {
		copied: func(m Machine) []copiedFile {
			const file = "/.nuget/NuGet/NuGet.Config"
			return []copiedFile{{cmp.Or(m.Env["DOTNET_CLI_HOME"], m.Home) + file, "dotnet" + file, filterXML(`packageSources disabledPackageSources
				packageSourceMapping auditSources trustedSigners config/signatureValidationMode config/dependencyVersion`)}}
		},
		// Without this mark, NuGet takes a lock in /tmp to tidy up after older releases. The landlock backend has no /tmp.
		adjust: func(_ Machine, c *Config) { c.Copies["data/NuGet/Migrations/1"] = "\n" },
	},
	"browser": {adjust: findDownloadedBrowsers},
	"yarn": {
		hidden:  func(m Machine) []string { return []string{m.Home + "/.yarnrc.yml"} },
		project: ".yarnrc.yml", parse: parseYarnrc, prefix: "YARN_",
		passed: `NPM_REGISTRY_SERVER NPM_PUBLISH_REGISTRY NPM_PUBLISH_ACCESS NPM_SCOPES NPM_MINIMAL_AGE_GATE ENABLE_SCRIPTS ENABLE_NETWORK
			ENABLE_HARDENED_MODE ENABLE_IMMUTABLE_* CHECKSUM_BEHAVIOR COMPRESSION_LEVEL DEFAULT_SEMVER_RANGE_PREFIX NODE_LINKER NM_* PNP_MODE
			PACKAGE_EXTENSIONS SUPPORTED_ARCHITECTURES`,
		shown: func(m Machine) []shownFile { return []shownFile{{m.Home + "/.yarnrc", m.keepsHome()}} },
	},
	"pip": {
		hidden: func(m Machine) []string {
			dir, _ := m.configDir()
			named, files := m.Env["PIP_CONFIG_FILE"], []string{"/etc/xdg/pip/pip.conf", "/etc/pip.conf"}
			if named == "/dev/null" {
				return nil
			}
			if _, kind := m.Follow(named); kind == host.File {
				return append(files, named)
			}
			return append(files, m.Home+"/.pip/pip.conf", dir+"/pip/pip.conf", m.Home+"/Library/Application Support/pip/pip.conf")
		},
		parse: parsePipConf, prefix: "PIP_", adjust: avoidTrustService,
		passed: `INDEX_URL EXTRA_INDEX_URL NO_INDEX FIND_LINKS TRUSTED_HOST CONSTRAINT BUILD_CONSTRAINT REQUIRE_* ONLY_BINARY NO_BINARY PREFER_BINARY
			PRE NO_DEPS NO_DEPENDENCIES NO_BUILD_ISOLATION NO_COMPILE COMPILE UPGRADE UPGRADE_STRATEGY UPLOADED_PRIOR_TO USE_* IGNORE_* CONFIG_SETTINGS`,
	},
	"uv": {
		shown: func(m Machine) []shownFile {
			dir, usual := m.configDir()
			return []shownFile{{"/etc/uv/uv.toml", true}, {dir + "/uv/uv.toml", usual}}
		},
	},
	"go": {
		hidden: func(m Machine) []string {
			dir, _ := m.configDir()
			if m.OS == host.Darwin {
				dir = m.Home + "/Library/Application Support"
			}
			return []string{cmp.Or(m.Env["GOENV"], dir+"/go/env")}
		},
		parse: parseGoEnv,
		passed: `GOPROXY GOPRIVATE GONOPROXY GONOSUMDB GOSUMDB GOINSECURE GOVCS GOFLAGS GOTOOLCHAIN GO111MODULE GOEXPERIMENT GOFIPS140
			GOOS GOARCH GO386 GOAMD64 GOARM GOARM64 GOMIPS GOMIPS64 GOPPC64 GORISCV64 GOWASM CGO_* CC CXX FC AR PKG_CONFIG`,
	},
	"cargo": {
		shown: func(m Machine) []shownFile {
			// CARGO_HOME is another in a sandbox, but Cargo also reads .cargo in each directory above the current one.
			dir := path.Clean(cmp.Or(m.Env["CARGO_HOME"], m.Home+"/.cargo"))
			above, _, _ := policy.RealPath(m.Host, path.Dir(dir))
			found := path.Base(dir) == ".cargo" && slices.ContainsFunc(m.ProjectDirs, func(project string) bool { return paths.Within(project, above) })
			return []shownFile{{dir + "/config", found}, {dir + "/config.toml", found}}
		},
	},
	"bundler": {
		hidden: func(m Machine) []string {
			return []string{cmp.Or(m.Env["BUNDLE_USER_CONFIG"], cmp.Or(m.Env["BUNDLE_USER_HOME"], m.Home+"/.bundle")+"/config")}
		},
		project: ".bundle/config", parse: parseYAML, prefix: "BUNDLE_",
		passed: `WITH WITHOUT ONLY FROZEN DEPLOYMENT CLEAN FORCE_RUBY_PLATFORM PREFER_PATCH CACHE_ALL CACHE_ALL_PLATFORMS NO_INSTALL NO_PRUNE
			AUTO_INSTALL LOCKFILE_CHECKSUMS VERSION DISABLE_* BUILD__* MIRROR__* LOCAL__*`,
		shown: func(m Machine) []shownFile {
			return []shownFile{{"/etc/gemrc", true}, {m.Home + "/.gemrc", m.keepsHome()}}
		},
	},
	"hex": {
		hidden: func(m Machine) []string { return []string{cmp.Or(m.Env["HEX_HOME"], m.Home+"/.hex") + "/hex.config"} },
		parse:  parseHexConfig, prefix: "HEX_",
		passed: "API_URL MIRROR_URL MIRROR TRUSTED_MIRROR_URL OFFLINE UNSAFE_REGISTRY NO_VERIFY_REPO_ORIGIN",
	},
}

// findDownloadedBrowsers names the directories in which Playwright and Puppeteer keep browsers, if they exist.
func findDownloadedBrowsers(m Machine, c *Config) {
	caches := cmp.Or(m.Env["XDG_CACHE_HOME"], m.Home+"/.cache")
	if m.OS == host.Darwin {
		caches = m.Home + "/Library/Caches"
	}
	for variable, dir := range map[string]string{"PLAYWRIGHT_BROWSERS_PATH": caches + "/ms-playwright", "PUPPETEER_CACHE_DIR": m.Home + "/.cache/puppeteer"} {
		if _, kind := m.Follow(dir); kind == host.Dir {
			c.Env[variable] = dir
		}
	}
}
