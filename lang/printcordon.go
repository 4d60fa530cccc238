package lang

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/policy"
)

type cordonPolicy struct {
	ReadOnly     []string          `json:"read_only_paths"`
	ReadWrite    []string          `json:"read_write_paths"`
	Tmpfs        []string          `json:"tmpfs_paths"`
	AllowNetwork bool              `json:"allow_network"`
	WorkingDir   *string           `json:"working_dir"`
	Env          map[string]string `json:"env"`
	UnsetEnv     []string          `json:"unset_env"`
	NewSession   bool              `json:"new_session"`
}

// PrintCordon returns p as Cordon JSON, with a warning for each permission that the format
// cannot express. If a restriction would be lost, it returns errors and no text.
func PrintCordon(h host.Host, p policy.Policy) ([]byte, diag.List) {
	p = policy.Combine(p)
	out := &printer{language: sharedLanguage(), host: h}
	problems := lostInCordon(out, p)

	paths := func(listed ...policy.Path) []string {
		for _, path := range listed {
			if path.Optional || path.Ensure {
				problems.Add(diag.Warningf(path.At, "Cordon JSON has no optional() or ensure_dir(), so %q will have to exist", path.Text))
			}
		}
		return lists.Distinct(lists.Map(listed, policy.Path.String))
	}
	together, apart := out.readOnlyPaths(p)
	writable := out.grantedPaths(p, policy.ReadWrite)
	// The file is one body, so a path that is known to give way is listed as what it ends up being.
	if h.Files != nil {
		writable, apart = append(writable, apart...), nil
	}
	printed := cordonPolicy{
		ReadOnly: paths(append(together, apart...)...), ReadWrite: paths(writable...),
		Tmpfs:        paths(out.grantedPaths(p, policy.Tmpfs)...),
		AllowNetwork: p.AllowNetwork.Or(false), NewSession: p.NewSession.Or(true),
		Env: map[string]string{}, UnsetEnv: []string{},
	}
	if p.WorkingDir.Text != "" {
		printed.WorkingDir = &paths(p.WorkingDir)[0]
	}
	for _, variable := range p.Env {
		printed.Env[variable.Name] = variable.Value
	}
	for _, name := range p.UnsetEnv {
		printed.UnsetEnv = append(printed.UnsetEnv, name.Text)
	}
	if problems = append(problems, out.problems...).Sorted(); problems.Reaches(diag.Error) {
		return nil, problems
	}
	text, _ := jsonfmt.Indented(printed) // Strings and booleans always encode.
	return text, problems
}

// lostInCordon reports what p says that Cordon JSON cannot. It goes by what HCL would
// print, so whatever the language gains is refused until it is listed here as harmless.
func lostInCordon(out *printer, p policy.Policy) (problems diag.List) {
	onlyPermits := []string{"sockets", "devices", "pass_env", "allow_hosts", "loopback_ports", "listen_ports", "publish_ports", "private_hosts", "mach_services", "accept_gaps"}
	const advice = "keep the policy as HCL: Cordon JSON would allow more than it does"
	check := func(name string, body policy.Policy, write func(policy.Policy)) {
		out.text.Reset()
		out.at = diag.Range{}
		switch write(body); {
		case out.text.Len() == 0, slices.Contains(slices.Collect(maps.Values(cordonKeys())), name), name == "baseline" && body.Baseline.On:
		case slices.Contains(onlyPermits, name):
			problems.Add(diag.Warningf(out.at, "Cordon JSON has no %s, so it is left out", name))
		default:
			problems.Add(diag.Errorf(out.at, "Cordon JSON cannot express %s", name).WithHint(advice))
		}
	}
	// As one denial, none needs a group.
	var denied policy.Denial
	for _, denial := range p.Denials {
		if denial.WritesOnly {
			p.DenyWrite = slices.Concat(p.DenyWrite, denial.Paths)
		} else {
			denied.Paths = append(denied.Paths, denial.Paths...)
		}
	}
	p.Denials = []policy.Denial{denied}
	for _, row := range out.language.attributes {
		check(row.name, p, func(body policy.Policy) { row.print(out, row.name, body) })
	}
	for _, row := range out.language.blocks {
		if row.print != nil && row.name != "group" {
			check(row.name, p, func(body policy.Policy) { row.print(out, body) })
		}
	}
	for _, branch := range p.Branches {
		problems.Add(diag.Errorf(branch.At, "Cordon JSON cannot express platform and program blocks").
			WithHint("keep the policy as HCL, or move what the block says out of it"))
	}
	return problems
}
