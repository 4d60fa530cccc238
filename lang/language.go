package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// language is all that a policy file can say. Rows are in the order that [Print] uses.
type language struct {
	attributes []attributeRow
	blocks     []blockRow
	functions  map[string]builtin
}

type attributeRow struct {
	name   string
	decode func(b *body, attr attribute)
	// print writes the attribute, if the body, which has no branches, sets it.
	print func(out *printer, name string, body policy.Policy)
}

type blockRow struct {
	// label says what the block's label stands for. It is empty if the block takes none.
	name, label string
	decode      func(b *body, block *hclsyntax.Block)
	// print writes the body's blocks of this type. It is nil for those that loading dissolves.
	print func(out *printer, body policy.Policy)
}

func newLanguage() language {
	return language{
		attributes: []attributeRow{
			switchRow("baseline", func(p *policy.Policy) *policy.Switch { return &p.Baseline }),
			grantRow(policy.ReadOnly),
			grantRow(policy.ReadWrite),
			grantRow(policy.Tmpfs),
			grantRow(policy.Socket),
			grantRow(policy.Device),
			{"deny", func(b *body, attr attribute) { b.denial.Paths = attr.paths() }, printDeny},
			{"deny_except", func(b *body, attr attribute) { b.denial.Except = attr.paths() }, printDenyExcept},
			{"deny_write", func(b *body, attr attribute) { b.own.DenyWrite = attr.paths() }, printDenyWrite},
			{"deny_write_except", func(b *body, attr attribute) { b.writeExceptions = attr.paths() }, printDenyWriteExcept},
			{"git_config", func(b *body, attr attribute) { b.own.GitConfig = attr.paths() }, printGitConfig},
			{"working_dir", decodeWorkingDir, printWorkingDir},
			{"env", decodeEnv, printEnv},
			wordsRow("pass_env", func(p *policy.Policy) *[]diag.Name { return &p.PassEnv }),
			wordsRow("unset_env", func(p *policy.Policy) *[]diag.Name { return &p.UnsetEnv }),
			switchRow("new_session", func(p *policy.Policy) *policy.Switch { return &p.NewSession }),
			switchRow("allow_network", func(p *policy.Policy) *policy.Switch { return &p.AllowNetwork }),
			wordsRow("allow_hosts", func(p *policy.Policy) *[]diag.Name { return &p.AllowHosts }),
			wordsRow("deny_hosts", func(p *policy.Policy) *[]diag.Name { return &p.DenyHosts }),
			wordsRow("private_hosts", func(p *policy.Policy) *[]diag.Name { return &p.PrivateHosts }),
			portsRow("loopback_ports", func(p *policy.Policy) *[]policy.Port { return &p.LoopbackPorts }),
			portsRow("listen_ports", func(p *policy.Policy) *[]policy.Port { return &p.ListenPorts }),
			portsRow("publish_ports", func(p *policy.Policy) *[]policy.Port { return &p.PublishPorts }),
			wordsRow("mach_services", func(p *policy.Policy) *[]diag.Name { return &p.MachServices }),
			{"accept_gaps", decodeAcceptGaps, func(out *printer, name string, p policy.Policy) { out.words(name, p.AcceptGaps) }},
		},
		blocks: []blockRow{
			{"variable", "NAME", func(*body, *hclsyntax.Block) {}, nil},
			{"locals", "", func(b *body, block *hclsyntax.Block) { b.refuseBlocks(block) }, nil},
			{"use", "PRESET or ./FILE", decodeUse, nil},
			{"mount", "PATH", decodeMount, printMounts},
			{"endpoint", "HOST:PORT", decodeEndpoint, printEndpoints},
			{"limits", "", decodeLimits, printLimits},
			{"syscalls", "", decodeSyscalls, printSyscalls},
			{"expect", "WHAT", decodeExpect, printExpect},
			{"ask", "", decodeAsk, printAsk},
			{"code", "elixir", decodeCode, printCode},
			{"group", "", decodeGroup, printGroups},
			{"platform", "linux", decodePlatform, nil},
			{"program", "NAME", decodeProgram, nil},
		},
		functions: newBuiltins(),
	}
}

func (l language) attribute(name string) (attributeRow, bool) {
	if i := slices.IndexFunc(l.attributes, func(row attributeRow) bool { return row.name == name }); i >= 0 {
		return l.attributes[i], true
	}
	return attributeRow{}, false
}

func (l language) block(name string) (blockRow, bool) {
	if i := slices.IndexFunc(l.blocks, func(row blockRow) bool { return row.name == name }); i >= 0 {
		return l.blocks[i], true
	}
	return blockRow{}, false
}

func (l language) names() (names []string) {
	for _, row := range l.attributes {
		names = append(names, row.name)
	}
	for _, row := range l.blocks {
		names = append(names, row.name)
	}
	return names
}

func grantRow(kind policy.GrantKind) attributeRow {
	return attributeRow{
		name: kind.String(),
		decode: func(b *body, attr attribute) {
			paths := attr.paths()
			b.own.Grants = slices.Grow(b.own.Grants, len(paths))
			for _, path := range paths {
				b.grant(policy.Grant{Kind: kind, Path: path})
			}
		},
		print: func(out *printer, name string, p policy.Policy) { out.paths(name, out.grantedPaths(p, kind)) },
	}
}

func wordsRow(name string, field func(*policy.Policy) *[]diag.Name) attributeRow {
	return attributeRow{
		name:   name,
		decode: func(b *body, attr attribute) { *field(&b.own) = attr.words() },
		print:  func(out *printer, name string, p policy.Policy) { out.words(name, *field(&p)) },
	}
}

func switchRow(name string, field func(*policy.Policy) *policy.Switch) attributeRow {
	return attributeRow{
		name:   name,
		decode: func(b *body, attr attribute) { *field(&b.own) = attr.toggle() },
		print:  func(out *printer, name string, p policy.Policy) { out.toggle(name, *field(&p)) },
	}
}
