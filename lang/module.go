package lang

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// call is how a file comes to be loaded: from the command line, or by a use block.
type call struct {
	at          diag.Range
	within      []policy.Condition
	commandLine bool
	arguments   map[string]argument
}

// argument is an attribute of a use block.
type argument struct {
	value
	nameAt   diag.Range
	envCalls []envCall
	// term is the value under assumptions.
	term *term
}

// instance is a file with one set of arguments. The id alone would not do: on
// another host, two directories above the root can fall on the same place.
type instance struct {
	src *source
	id  policy.BodyID
}

// id names the file together with the values that it is given.
func (c call) id(src *source) policy.BodyID {
	id := cmp.Or(src.path, src.Name)
	if src.shared != nil {
		id += " in " + src.dir
	}
	if len(c.arguments) == 0 {
		return policy.BodyID(id)
	}
	// A digest, because an argument may be a secret.
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(c.arguments)) {
		fmt.Fprintf(digest, "%s=%s\n", name, c.arguments[name].GoString())
		for _, call := range c.arguments[name].envCalls {
			fmt.Fprintln(digest, call.at.Brief(), call.at.Start.Byte)
		}
	}
	return policy.BodyID(fmt.Sprintf("%s(%x)", id, digest.Sum(nil)[:16]))
}

// instantiate evaluates a file, once for each set of arguments. A nil source has been reported.
func (ld *load) instantiate(src *source, c call) policy.Policy {
	if src == nil || !ld.mayEnter(src, c.at) {
		return policy.Policy{}
	}
	ld.noteUse(src, c)
	id := c.id(src)
	if ld.assumed != nil {
		// What is left open is recorded with its condition, so each condition needs an evaluation.
		id += policy.BodyID(fmt.Sprint(ld.assumed.launch))
	}
	own := ld.traced(instance{src, id})
	if ld.TraceUses {
		ld.uses[own.File] = append(ld.uses[own.File], use{c.at, c.within})
	}
	if known, done := ld.instances[instance{src, id}]; done {
		return known
	}
	ld.report(src.problems...)
	ld.chain = append(ld.chain, src)
	s := &scope{load: ld, src: own, call: c, id: id, dir: src.dir}
	var loaded policy.Policy
	switch {
	case ld.assumed != nil && src.cordon != nil:
		loaded = s.assumedJSON(src.cordon)
	case ld.assumed != nil && src.ini:
		loaded = s.assumedINI()
	case src.cordon != nil:
		s.dir = ld.Host.Cwd
		s.declare(&hclsyntax.Body{})
		loaded = s.decodeCordon(src.cordon)
	case src.ini:
		s.declare(&hclsyntax.Body{})
		loaded = s.decodeINI()
	case src.body != nil:
		if src.preset {
			s.dir, s.origin = ld.root, ld.presetOrigin
		} else {
			prefetchPresets(src.body)
			ld.rehearsePresets(src.body)
		}
		s.declare(src.body)
		loaded = s.decodeBody(src.body)
	}
	// Combining drops repeats, which modules could double at each level. Presets have few, and leave it to the file that uses them.
	if !src.preset || len(ld.chain) == 1 {
		loaded = policy.Combine(loaded)
	}
	if src.path != "" && ld.filesAreOnHost() {
		loaded.Sources = slices.Insert(loaded.Sources, 0, policy.Path{Text: src.path, At: diag.Range{File: own.File}})
	} else if src.shared != nil {
		loaded.Sources = slices.Concat(ld.lockSources(src.localDir), loaded.Sources)
	}
	ld.chain = ld.chain[:len(ld.chain)-1]
	ld.instances[instance{src, id}] = loaded
	return loaded
}

// mayEnter refuses a cycle of uses, and too long a chain of them.
func (ld *load) mayEnter(src *source, at diag.Range) bool {
	if first := slices.Index(ld.chain, src); first >= 0 {
		var names []string
		for _, link := range ld.chain[first:] {
			names = append(names, link.Name)
		}
		ld.report(diag.Errorf(at, "modules use each other in a cycle: %s -> %s", strings.Join(names, " -> "), src.Name).
			WithHint("move what they share into a module of its own"))
		return false
	}
	if len(ld.chain) > maxUseChain {
		ld.stop(diag.Errorf(at, "the chain of use blocks is longer than the limit of %d", maxUseChain))
	}
	return true
}

func decodeUse(b *body, block *hclsyntax.Block) {
	name := block.Labels[0]
	c := call{at: b.src.at(block.LabelRanges[0]), within: slices.Clone(b.within), arguments: map[string]argument{}}
	if b.assumed != nil {
		b.assumedCall(block, c)
	} else {
		for _, attr := range inOrder(block.Body.Attributes) {
			c.arguments[attr.Name] = argument{value: b.untracked(attr.Expr), nameAt: b.src.at(attr.NameRange), envCalls: b.envCallsIn(attr.Expr)}
			b.spendOnSize(c.at, c.arguments[attr.Name].Value, 0)
		}
	}
	b.refuseBlocks(block)
	var used *source
	if IsModuleName(name) {
		used = b.module(name, c.at)
	} else {
		used = b.preset(name, c.at)
	}
	b.uses = append(b.uses, b.part(c.at, b.instantiate(used, c)))
}

// module opens the file that a use block names, or reports why it cannot.
func (s *scope) module(name string, at diag.Range) *source {
	if known, tried := s.modules[name]; tried {
		return known
	}
	const openSteps = 256
	s.spend(at, openSteps+len(name))
	before := len(s.files)
	src, err := s.openModule(name, at)
	if err != nil && s.isShared(name) {
		s.report(sharedProblem("module", at, err))
	} else if err != nil && strings.Contains(name, "://") {
		s.report(diag.Errorf(at, "a module in a git repository needs git:: before its URL").
			WithHint(`write "git::https://example.org/policies.git//base.hcl?ref=v1"`))
	} else if err != nil {
		s.report(diag.Errorf(at, "cannot read the module %q: %v", name, policyfile.Cause(err)).
			WithHint("a relative path starts at the directory of %s", s.src.Name))
	} else if len(s.files) > before {
		s.spend(at, len(src.Text)/2)
	}
	s.modules[name] = src
	return src
}

// IsModuleName reports whether the label of a use block names a file, rather than a preset.
func IsModuleName(label string) bool {
	return strings.ContainsAny(label, "./") || remote.IsAddress(label)
}

func (s *scope) isShared(name string) bool { return remote.IsAddress(name) || s.src.shared != nil }

func (s *scope) openModule(name string, at diag.Range) (*source, error) {
	if s.isShared(name) {
		return s.openShared(name, s.src, at)
	}
	shown, located, err := s.findFile(name)
	if err != nil {
		return nil, err
	}
	return s.open(shown, located, true)
}

// findFile returns what messages call a file that this one names, and its absolute path.
func (s *scope) findFile(name string) (shown, located string, err error) {
	path := filepath.FromSlash(name)
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		home := s.Host.Home
		if !s.Host.Local {
			home, _ = os.UserHomeDir()
		}
		if home == "" {
			return "", "", errors.New("the home directory is not known")
		}
		path = filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		shown = path
	} else {
		shown = filepath.Join(filepath.Dir(s.src.Name), path)
	}
	named := s.locate(s.src.localDir, path)
	s.noteLinks(named, &diag.File{Name: shown})
	return shown, named.located, nil
}
