package golden

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/compile"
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
	baselines memo.Map[baselineKey, baseline]
	compiled  memo.Map[sectionKey, []string]
	sections  memo.Map[sectionKey, []section]
}

type baselineKey struct {
	text   string
	system host.OS
}

// sectionKey has the texts of a baseline and of some entries, and what they are compiled for.
type sectionKey struct {
	target                  compile.Target
	baseline, entries, root string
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
	for name, part := range m.parts {
		files[name+policyExtension] = part.text
	}
	entries := m.entries()
	var systems memo.Map[host.OS, *launches]
	for _, target := range chosen {
		own, err := systems.Get(target.System, func() (*launches, error) {
			read, err := r.on(m, referenceHost(target.System, host.AMD64, m.root), entries)
			return &launches{onHost: read}, err
		})
		if err == nil {
			err = r.renderTarget(m, own, target, files)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r *renderer) renderTarget(m meaning, own *launches, target targets.Descriptor, files map[string]string) error {
	sections, err := r.sharedSections(m, target)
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
		lines, err := own.compile(program, target)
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
func (r *renderer) sharedSections(m meaning, target targets.Descriptor) ([]section, error) {
	// The baseline has nothing in the project, so policies share its sections wherever they lie.
	key := sectionKey{target: target.Name, baseline: m.parts[baselineName].text, root: host.ReferenceRoot}
	sections, err := r.sections.Get(key, func() ([]section, error) {
		always, alwaysErr := r.compileShared(m, target, key, "baseline false")
		plain, plainErr := r.compileShared(m, target, key, "")
		network, networkErr := r.compileShared(m, target, key, "allow_hosts example.org")
		// The gap that the host causes is each policy's own.
		network = slices.DeleteFunc(slices.Clone(network), func(line string) bool { return strings.HasPrefix(line, gapWord) })
		always = minus(always, minus(always, plain))
		withHosts := minus(network, plain)
		return []section{{alwaysTitle, always, always}, {baselineName, minus(plain, always), plain}, {networkTitle, withHosts, slices.Concat(plain, withHosts)}},
			cmp.Or(alwaysErr, plainErr, networkErr)
	})
	withHosts := sections[len(sections)-1].lines
	for _, name := range presets(m.parts[m.name].Set) {
		key.root, key.entries = m.root, name+m.parts[name].text
		more, presetErr := r.sections.Get(key, func() ([]section, error) {
			// Most of a preset's protections show only in a writable project.
			const project = "read_write ."
			_, preset := m.parts[name].Cut(digestWord)
			with, withErr := r.compileShared(m, target, key, strings.Join(append(preset.Lines(), project), "\n"))
			without, withoutErr := r.compileShared(m, target, key, project)
			lines := minus(minus(with, without), withHosts)
			return []section{{name, lines, lines}}, cmp.Or(withErr, withoutErr)
		})
		sections, err = slices.Concat(sections, more), cmp.Or(err, presetErr)
	}
	return sections, err
}

// compileShared compiles some lines of facts with the meaning's baseline, at the root of the key.
func (r *renderer) compileShared(m meaning, target targets.Descriptor, key sectionKey, entries string) ([]string, error) {
	key.entries = entries
	return r.compiled.Get(key, func() ([]string, error) {
		read, err := r.on(m, referenceHost(target.System, host.AMD64, key.root), parseFacts(entries))
		if err != nil {
			return nil, err
		}
		return (&launches{onHost: read}).compile("", target)
	})
}

// launches resolves a policy once for all the targets that search alike.
type launches struct {
	onHost
	resolved memo.Map[launchKey, *policy.Resolved]
}

type launchKey struct {
	program string
	search  policy.Search
}

// gapWord starts the line for a gap that the policy does not accept.
const gapWord = "gap "

// compile returns the lines of a target's readable form, and one for each gap that is not accepted.
func (l *launches) compile(program string, target targets.Descriptor) ([]string, error) {
	resolved, err := l.resolved.Get(launchKey{program, target.Search}, func() (*policy.Resolved, error) {
		return l.resolve(l.selected(program), program, target.Search)
	})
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
	if len(lines) == 0 {
		return nil
	}
	count := make(map[string]int, len(others))
	for _, line := range others {
		count[line]++
	}
	for _, line := range lines {
		if count[line] > 0 {
			count[line]--
		} else {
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
