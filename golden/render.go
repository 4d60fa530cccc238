package golden

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/facts"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
)

// renderer writes goldens, and compiles what policies share only once. It is safe for concurrent use.
type renderer struct {
	shared memo.Map[string, []string]
}

// section is some lines of a target's output that policies share.
type section struct {
	// title is the NAME of the golden that has it, and which part of that it is.
	title string
	lines []string
	// covers also has the lines of the sections that it builds on.
	covers []string
}

// render returns the text of each golden, by its file name.
func (r *renderer) render(m meaning, chosen []targets.Descriptor) (map[string]string, error) {
	files := map[string]string{}
	for name, set := range m.parts {
		files[name+policyExtension] = document(set.Lines())
	}
	entries := m.entries()
	for _, target := range chosen {
		if err := r.renderTarget(m, entries, target, files); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r *renderer) renderTarget(m meaning, entries facts.Set, target targets.Descriptor, files map[string]string) error {
	own, err := m.on(referenceHost(target.System, host.AMD64, m.root), entries)
	if err != nil {
		return err
	}
	sections, err := r.sharedSections(m, own, target)
	if err != nil {
		return err
	}
	texts := map[string][]string{}
	for _, s := range sections {
		name, _, _ := strings.Cut(s.title, " ")
		texts[name] = slices.Concat(texts[name], []string{"# " + s.title}, s.lines)
	}

	uses, _ := m.parts[m.name].Cut(useWord)
	var general []string
	var generalTitles []string
	for _, program := range slices.Sorted(maps.Keys(own.bodies)) {
		selected := own.selected(program)
		lines, err := own.compile(selected, program, target)
		if err != nil {
			return err
		}
		// A program's lines are those that differ from the policy's.
		known, written := [][]string{general}, []string(nil)
		for _, s := range sections {
			use := facts.Fact{When: policy.Condition{Platform: target.System, Program: program}, Text: strings.TrimPrefix(s.title, sharedMark)}
			baseline := selected.Baseline.Or(true)
			applies := uses[use] || s.title == alwaysTitle || baseline && (s.title == baselineName || s.title == networkTitle && enforce.NeedsCertificates(selected))
			if !applies || slices.Contains(generalTitles, s.title) {
				continue
			}
			if known = append(known, s.covers); s.title != alwaysTitle || !baseline {
				written = append(written, "# and "+s.title)
			}
			if program == "" {
				generalTitles = append(generalTitles, s.title)
			}
		}
		written = append(written, differences(lines, known...)...)
		if program == "" {
			general = lines
		} else if len(written) > 0 {
			written = append([]string{fmt.Sprintf("# for the program %q", program)}, written...)
		}
		texts[m.name] = append(texts[m.name], written...)
	}
	for name, lines := range texts {
		files[name+"."+string(target.Name)] = document(lines)
	}
	return nil
}

// The titles of the baseline's other sections.
const (
	alwaysTitle  = baselineName + " (even if off)"
	networkTitle = baselineName + " (with hosts)"
)

// sharedSections returns what the baseline and each of the policy's presets add to a target's output.
func (r *renderer) sharedSections(m meaning, own onHost, target targets.Descriptor) (sections []section, err error) {
	key := fmt.Sprintf("%s %q %q", target.Name, m.root, m.parts[baselineName].Lines())
	compile := func(lines ...string) []string {
		compiled, failure := r.shared.Get(fmt.Sprintf("%s %q", key, lines), func() ([]string, error) {
			part, err := m.on(own.host, parseFacts(strings.Join(lines, "\n")))
			if err != nil {
				return nil, err
			}
			return part.compile(part.selected(""), "", target)
		})
		err = cmp.Or(err, failure)
		return compiled
	}
	// Most of a preset's protections show only in a writable project.
	const project, anyHost = "read_write .", "allow_hosts example.org"
	always, baseline := compile("baseline false"), compile()
	// The gap that the host causes is each policy's own.
	network := slices.DeleteFunc(slices.Clone(compile(anyHost)), func(line string) bool { return strings.HasPrefix(line, gapWord) })
	always = minus(always, minus(always, baseline))
	withHosts := minus(network, baseline)
	sections = []section{{alwaysTitle, always, always}, {baselineName, minus(baseline, always), baseline}, {networkTitle, withHosts, slices.Concat(baseline, withHosts)}}
	for _, name := range presets(m.parts[m.name]) {
		_, preset := m.parts[name].Cut(digestWord)
		lines := minus(minus(compile(append(preset.Lines(), project)...), compile(project)), withHosts)
		sections = append(sections, section{name, lines, lines})
	}
	return sections, err
}

// gapWord starts the line for a gap that the policy does not accept.
const gapWord = "gap "

// compile returns the lines of a target's readable form, and one for each gap that is not accepted.
func (o onHost) compile(selected policy.Policy, program string, target targets.Descriptor) ([]string, error) {
	resolved, err := o.resolve(selected, program, target.Search)
	if err != nil {
		return nil, err
	}
	text, problems := target.Readable(resolved, target.StandIn())
	var gaps []string
	var refusals diag.List
	accepted := gapname.ParseAll(resolved.AcceptGaps)
	for _, problem := range problems {
		if gap := enforce.GapOf(problem); gap == "" {
			refusals.Add(problem)
		} else if !accepted.Cover(target.Name.Enforcer(), gap) {
			gaps = append(gaps, fmt.Sprintf("%s%s: %s", gapWord, gap, escape.Printable(problem.Message)))
		}
	}
	slices.Sort(gaps)
	return append(strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), slices.Compact(gaps)...), refusals.Err()
}

// minus returns lines, in their order, less one for each of others.
func minus(lines, others []string) (left []string) {
	count := map[string]int{}
	for _, line := range others {
		count[line]++
	}
	for _, line := range lines {
		if count[line]--; count[line] < 0 {
			left = append(left, line)
		}
	}
	return left
}

// differences returns the lines that are not known, and then those known that are not among them.
func differences(lines []string, known ...[]string) []string {
	var shared []string
	for _, some := range known {
		shared = append(shared, minus(some, shared)...)
	}
	found := minus(lines, shared)
	for _, line := range minus(shared, lines) {
		found = append(found, withoutWord+" "+strings.TrimSpace(line))
	}
	return found
}

func document(lines []string) string {
	return strings.Join(append([]string{header}, lines...), "\n") + "\n"
}
