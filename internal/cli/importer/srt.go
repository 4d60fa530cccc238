package importer

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// srtSettings collects the settings of sandbox-runtime 0.0.84, whose lists mean something only together.
type srtSettings struct {
	*draft
	// root is where a relative path starts.
	root string

	denyRead, allowRead, allowWrite, denyWrite []srtPath
	// secretFiles are denied whatever allowRead says.
	secretFiles                 []srtPath
	allowGitConfig, filesOpen   bool
	writeDefault, globalDefault string

	allowedDomains, deniedDomains []diag.Name
	darwin                        policy.Policy
}

func (d *draft) readSRT() {
	file, ok := d.parseJSON()
	if !ok {
		return
	}
	s := &srtSettings{draft: d, root: d.symbols.cwd()}
	members := file.members()
	if d.problems.Reaches(diag.Error) {
		return
	}
	if slices.ContainsFunc(members, func(m setting) bool { return m.name == "sandbox" || m.name == "permissions" }) {
		s.readClaudeCode(members)
	} else {
		file.read(s.readers())
	}
	s.addFiles()
	s.addHosts()
	// srt clears nothing from the environment.
	d.policy.PassEnv = []diag.Name{{Text: "*"}}
	if s.darwin.Entries() > 0 {
		d.policy.Branches = append(d.policy.Branches, policy.Branch{When: policy.Condition{Platform: host.Darwin}, Body: s.darwin})
	}
}

func (s *srtSettings) readers() readers {
	return readers{
		"default":     func(v setting) { s.globalDefault = v.allowOrDeny() },
		"network":     s.readNetwork,
		"filesystem":  s.readFilesystem,
		"credentials": s.readCredentials,
		"enableWeakerNetworkIsolation": func(v setting) {
			if v.isOn() {
				s.darwin.MachServices = append(s.darwin.MachServices, diag.Name{Text: "com.apple.trustd.agent", At: v.at})
			}
		},
		"allowNestedUserNamespaces": leftOut("the baseline's filter refuses new namespaces"),
		"allowAppleEvents":          leftOut("they would start programs outside the sandbox"),
		"git":                       leftOut("set GIT_CONFIG_COUNT and its variables in env"),
		"seccomp":                   lost("the filter that its program applies cannot be read"),

		"$schema": noEffect, "ignoreViolations": noEffect, "enableWeakerNestedSandbox": noEffect, "ripgrep": noEffect,
		"mandatoryDenySearchDepth": noEffect, "allowPty": noEffect, "bwrapPath": noEffect, "socatPath": noEffect,
		"javaAgentJarPath": noEffect, "windows": noEffect,
	}
}

func (s setting) allowOrDeny() string {
	text := s.text().Text
	if text != "allow" && text != "deny" {
		s.d.fail(s.at, `%s must be "allow" or "deny"`, s.name)
	}
	return text
}

func (s *srtSettings) readCredentials(section setting) {
	each := func(key string, deny func(setting)) func(setting) {
		return func(list setting) {
			for _, entry := range list.items() {
				entry.read(readers{
					key: deny,
					"mode": func(v setting) {
						if mode := v.text().Text; mode == "mask" {
							s.differs(v.at, "a masked credential is withheld altogether; an endpoint block can add it to requests")
						} else if mode != "deny" {
							s.fail(v.at, `mode must be "deny" or "mask"`)
						}
					},
					"extract": noEffect, "onExtractNoMatch": noEffect, "decode": noEffect,
					"maskClaims": noEffect, "maskDuplicates": noEffect, "injectHosts": noEffect,
				})
			}
		}
	}
	section.read(readers{
		"files":   each("path", func(v setting) { s.secretFiles = append(s.secretFiles, s.path(v.text(), s.root)) }),
		"envVars": each("name", func(v setting) { s.policy.UnsetEnv = append(s.policy.UnsetEnv, v.text()) }),

		"allowPlaintextInject": noEffect, "awsPairs": noEffect, "sigv4": noEffect,
	})
}
