package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// Print returns one formatted HCL file that loads to the same decisions as p,
// from any directory. If some entry cannot be spelt, the error is a [diag.List].
//
// There is one exception, and it only denies more. The grants of presets become
// the file's own, so patterns that start with "**/" apply under them too.
func Print(p policy.Policy) ([]byte, error) { return PrintOn(host.Host{}, p) }

// PrintOn is [Print] for a policy whose bodies may spell one path of h in different ways.
func PrintOn(h host.Host, p policy.Policy) ([]byte, error) {
	out := &printer{language: sharedLanguage(), host: h}
	if p = policy.Combine(p); anyBody(p, hasPresetGrant) && anyBody(p, hasFloatingPattern) {
		out.text.WriteString("# The grants of presets are written out here, so \"**/\" denies under them too.\n")
		p = withExceptionsAnchored(p)
	}
	out.body(p)
	for _, branch := range p.Branches {
		out.branch(branch)
	}
	file, problems := policyfile.Decode("the merged policy", out.text.Bytes())
	if err := append(out.problems, problems...).Err(); err != nil {
		return nil, err
	}
	return Format(file)
}

func (out *printer) branch(branch policy.Branch) {
	inner := branch
	switch when := branch.When; {
	case when.Program != "":
		inner.When.Program = ""
		out.block("program "+out.quote(when.Program, branch.At), func() { out.branch(inner) })
	case when.Platform != "":
		inner.When.Platform = ""
		out.block("platform "+policyfile.Quote(string(when.Platform)), func() { out.branch(inner) })
	default:
		out.body(branch.Body)
	}
}

// body writes all of a policy but its branches.
func (out *printer) body(p policy.Policy) {
	for _, row := range out.language.attributes {
		row.print(out, row.name, p)
	}
	for _, row := range out.language.blocks {
		if row.print != nil {
			row.print(out, p)
		}
	}
}

func printMounts(out *printer, p policy.Policy) {
	for _, grant := range p.Grants {
		if grant.IsMount() {
			out.block("mount "+out.quote(spell(grant.Path, &out.problems), grant.Path.At), func() {
				out.set("from", out.path(grant.From))
				out.toggle("writable", policy.Switch{Set: grant.Kind == policy.ReadWrite, On: true})
			})
		}
	}
}

// ownDenial returns the index of the denial that a body prints as its own, or -1.
// Each of the others needs a group, to keep its exceptions to itself.
func ownDenial(p policy.Policy) int {
	if len(p.Denials) == 1 && (!p.Denials[0].WritesOnly || len(p.DenyWrite) == 0) {
		return 0
	}
	return slices.IndexFunc(p.Denials, func(d policy.Denial) bool { return len(d.Except) == 0 && !d.WritesOnly })
}

func printDeny(out *printer, name string, p policy.Policy) {
	if own := ownDenial(p); own >= 0 && !p.Denials[own].WritesOnly {
		out.paths(name, p.Denials[own].Paths)
	}
}

func printDenyExcept(out *printer, name string, p policy.Policy) {
	if own := ownDenial(p); own >= 0 && !p.Denials[own].WritesOnly {
		out.paths(name, p.Denials[own].Except)
	}
}

func printGroups(out *printer, p policy.Policy) {
	if _, apart := out.readOnlyPaths(p); len(apart) > 0 {
		out.block("group", func() { out.paths(policy.ReadOnly.String(), apart) })
	}
	own := ownDenial(p)
	for i, denial := range p.Denials {
		if i != own {
			out.block("group", func() { out.body(policy.Policy{Denials: []policy.Denial{denial}}) })
		}
	}
}

func printDenyWrite(out *printer, name string, p policy.Policy) {
	if own := ownDenial(p); own >= 0 && p.Denials[own].WritesOnly {
		p.DenyWrite = p.Denials[own].Paths
	}
	out.paths(name, p.DenyWrite)
}

func printDenyWriteExcept(out *printer, name string, p policy.Policy) {
	if own := ownDenial(p); own >= 0 && p.Denials[own].WritesOnly {
		out.paths(name, p.Denials[own].Except)
	}
}

func printGitConfig(out *printer, name string, p policy.Policy) { out.paths(name, p.GitConfig) }

func printWorkingDir(out *printer, name string, p policy.Policy) {
	if p.WorkingDir.Text != "" {
		out.set(name, out.path(p.WorkingDir))
	}
}

func printEnv(out *printer, name string, p policy.Policy) {
	var lines []string
	for _, variable := range p.Env {
		key := variable.Name
		// A map that starts with the word "for" is read as a loop.
		if !hclsyntax.ValidIdentifier(key) || key == "for" {
			key = out.quote(key, variable.At)
		}
		lines = append(lines, key+" = "+out.quote(variable.Value, variable.At))
	}
	if len(lines) == 1 {
		out.set(name, "{ "+lines[0]+" }")
	} else if len(lines) > 1 {
		out.set(name, "{\n"+strings.Join(lines, "\n")+"\n}")
	}
}
