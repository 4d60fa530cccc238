package learn

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/cli/annotate"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Header starts every learned policy.
const Header = "# Learned from one run of "

// Checker is the pipeline, applied to the text of a policy as if it were saved.
type Checker interface {
	Resolve(text []byte) (*policy.Resolved, error)
	Lint(text []byte) (diag.List, error)
}

// Policy returns the text of a policy, to be saved as file, under which the command can do what it did.
func (t *Trace) Policy(command []string, file string, checker Checker) ([]byte, error) {
	d := draft{Trace: t, file: file, command: command, presets: presetsNamed(t.Given.Presets)}
	for _, candidate := range t.fittingPresets() {
		if slices.Contains(t.Given.Presets, candidate.name) {
			continue
		}
		with := d
		with.presets = append(slices.Clip(d.presets), candidate)
		if r, err := checker.Resolve(with.text()); err == nil && !t.obstructs(r) {
			d = with
		} else {
			d.notes = append(d.notes, "The "+candidate.name+" preset would refuse some of what it did.")
		}
	}
	base, err := checker.Resolve(d.text())
	if err != nil {
		return nil, err
	}
	d.addGrants(base)
	for _, add := range []func(*policy.Resolved){d.addStandIns, d.addLinks} {
		r, err := checker.Resolve(d.text())
		if err != nil {
			return nil, err
		}
		add(r)
	}
	d.protectUnused(base)
	d.addSecrets(checker)
	text := d.text()
	findings, err := checker.Lint(text)
	if err != nil {
		return nil, err
	}
	commented, _ := annotate.IgnoreComments(text, findings, "")
	decoded, problems := policyfile.Decode("the learned policy", commented)
	if problems != nil {
		return nil, problems
	}
	return lang.Format(decoded)
}

// text has one entry on each line, so that a comment can go with it.
func (d *draft) text() []byte {
	// The arguments are left out: they may contain a secret.
	out := fmt.Appendf(nil, "%s%s. Other runs may need more.\n", Header, escape.Printable(strconv.Quote(path.Base(d.command[0]))))
	notes := slices.Clone(d.notes)
	if len(d.syscalls) > 0 {
		notes = append(notes, "The baseline refused it these system calls: "+strings.Join(slices.Sorted(maps.Keys(d.syscalls)), ", ")+".")
	}
	const mostNotes = 10
	if len(notes) > mostNotes {
		notes = append(notes[:mostNotes], fmt.Sprintf("There were %d more such cases.", len(notes)-mostNotes))
	}
	for _, note := range append(notes, d.reviews...) {
		out = fmt.Appendf(out, "# %s\n", escape.Printable(note))
	}

	if len(d.presets) > 0 {
		out = append(out, '\n')
	}
	for _, p := range d.presets {
		attributes := d.arguments(p)
		switch len(attributes) {
		case 0:
			out = fmt.Appendf(out, "use %q {}\n", p.name)
		case 1:
			out = fmt.Appendf(out, "use %q { %s }\n", p.name, attributes[0])
		default:
			out = fmt.Appendf(out, "use %q {\n%s\n}\n", p.name, strings.Join(attributes, "\n"))
		}
	}
	list := func(name string, entries []string) { out = appendList(out, name, entries) }
	writable := lists.Distinct(append(d.givenGrants(policy.ReadWrite), d.readWrite...))
	readable := lists.Distinct(append(d.givenGrants(policy.ReadOnly), d.readOnly...))
	list("read_only", lists.Map(slices.DeleteFunc(readable, func(name string) bool { return slices.Contains(writable, name) }), d.spell))
	list("read_write", lists.Map(writable, d.spell))
	if !d.WithoutMounts {
		list("tmpfs", lists.Map(d.scratch, d.spell))
	}
	if d.setsWorkingDir && d.WithoutMounts {
		out = fmt.Appendf(out, "\nworking_dir = %s\n", d.spell(d.policy.WorkingDir))
	} else if d.setsWorkingDir {
		out = fmt.Appendf(out, "\n# It sees only its grants here. What it writes beside them is discarded.\nworking_dir = %s\n", d.spell(d.policy.WorkingDir))
	}
	list("sockets", lists.Map(d.sockets, d.spell))
	list("deny", lists.Map(d.deny, d.spell))
	list("deny_write", lists.Map(d.denyWrite, d.spell))
	out = append(out, d.environment()...)
	if network := d.Given.Flags.AllowNetwork; network.Set {
		return fmt.Appendf(out, "\nallow_network = %t\n", network.On)
	} else if d.direct != "" {
		return fmt.Appendf(out, "\n# REVIEW: it connected to %s without the proxy, so its name is not known. Put that in allow_hosts instead:\n# without the next line, cordonc run --report names each host.\nallow_network = true\n", d.direct)
	}
	hosts := append(quotedNames(d.Given.Flags.AllowHosts), lists.Map(slices.Sorted(maps.Keys(d.hosts)), policyfile.Quote)...)
	list("allow_hosts", lists.Distinct(hosts))
	list("private_hosts", lists.Map(slices.Sorted(maps.Keys(d.privateHosts)), policyfile.Quote))
	ports := slices.DeleteFunc(slices.Sorted(maps.Keys(d.ports)), func(port uint16) bool { return !isServed(port) })
	list("loopback_ports", lists.Map(ports, func(port uint16) string { return strconv.Itoa(int(port)) }))
	return out
}

func appendList(out []byte, name string, entries []string) []byte {
	if len(entries) == 1 {
		return fmt.Appendf(out, "\n%s = [%s]\n", name, entries[0])
	} else if len(entries) > 1 {
		return fmt.Appendf(out, "\n%s = [\n%s,\n]\n", name, strings.Join(entries, ",\n"))
	}
	return out
}

// spell returns a path as HCL, from the policy's directory or the home if it lies in one.
func (d *draft) spell(name string) string {
	text := d.fromHome(name)
	if dir := path.Dir(d.file); paths.Within(name, dir) && !d.isBroad(dir) {
		text = paths.Rebase(name, dir, ".")
	}
	if slices.Contains(d.ensured, name) {
		return "ensure_dir(" + policyfile.Quote(text) + ")"
	}
	return policyfile.Quote(text)
}
