// Package config finds and reads a project's settings, and keeps a sandboxed command from changing them.
package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lint"
)

// maxConfigBytes is room for a thousand rules, and bounds the time that goes into reporting mistakes.
const maxConfigBytes = 64 << 10

// Config is a project's settings.
type Config struct {
	lint.Options
	// GoldenTargets is the default four, unless the file names some.
	GoldenTargets []compile.Target

	// targetsAt is where the file names them.
	targetsAt diag.Range
}

// Reader reads each file of settings once. It is safe for concurrent use.
type Reader struct {
	*Finder
	files memo.Map[string, Config]
}

// Read combines the settings that were found. If a file is not valid, the error is a [lint.SetupError].
func (r *Reader) Read(found Found) (Config, error) {
	config, err := r.nested(found.Own)
	if err != nil {
		return Config{}, err
	}
	for _, names := range found.Others {
		other, err := r.nested(names)
		if err != nil {
			return Config{}, err
		}
		config.Others = append(config.Others, other.Options)
	}
	return config, nil
}

// defaults has a list of targets that does not grow with new ones, or an upgrade would fail every project's CI.
func defaults() Config {
	return Config{GoldenTargets: []compile.Target{compile.Bwrap, compile.SBPL, compile.Seccomp, compile.OCI}}
}

// nested reads files that each lie above the one before. No name gives the defaults.
func (r *Reader) nested(names []string) (Config, error) {
	config := defaults()
	for i, name := range names {
		one, err := r.file(name)
		if err != nil {
			return Config{}, err
		}
		if i == 0 {
			config = one
		} else {
			config.Outer = append(config.Outer, one.Options)
		}
	}
	return config, nil
}

// file returns one file's settings, under the name by which it was first asked for.
func (r *Reader) file(name string) (Config, error) {
	return r.files.Get(r.locate(name), func() (Config, error) {
		// Only the user names any other file, and may then mean a pipe.
		if !IsSearchedFor(name) {
			return readConfig(name, r.readNamed, isDir, lockfile.Files{})
		}
		config, err := readConfig(name, policyfile.ReadRegular, isDir, lockfile.Files{})
		return config, withholdLinked(name, err)
	})
}

// withholdLinked keeps an error from quoting whatever file a planted link leads to.
func withholdLinked(name string, err error) error {
	if setup, placed := errors.AsType[*lint.SetupError](err); placed && paths.IsLink(name) {
		setup.Problems = policyfile.Withhold(setup.Problems, func(string) string {
			return fmt.Sprintf("it is a link; if you made it, pass --config %s to see what is wrong", paths.RealAbs(name))
		})
	}
	return err
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func readConfig(name string, read func(string) ([]byte, error), isDir func(string) bool, vendored lockfile.Files) (_ Config, err error) {
	r := configReader{Config: defaults(), isDir: isDir, vendored: vendored}
	if r.file, err = policyfile.ReadDecoded(name, read); err != nil {
		if problems, refused := errors.AsType[diag.List](err); refused {
			return Config{}, &lint.SetupError{Problems: problems}
		}
		return Config{}, fmt.Errorf("cannot read the configuration: %w", err)
	}
	if len(r.file.Text) > maxConfigBytes {
		return Config{}, &lint.SetupError{Problems: diag.List{diag.Errorf(diag.Range{File: r.file}, "the file is larger than the limit of %d KiB for settings", maxConfigBytes>>10)}}
	}
	var body *hclsyntax.Body
	if body, r.problems = policyfile.Parse(r.file); body != nil {
		r.read(body)
	}
	if len(r.problems) > 0 {
		return Config{}, &lint.SetupError{Problems: r.problems.Sorted()}
	}
	return r.Config, nil
}

type configReader struct {
	Config
	file     *diag.File
	problems diag.List
	isDir    func(string) bool
	vendored lockfile.Files
}

func (r *configReader) read(body *hclsyntax.Body) {
	settings := map[string]func(hcl.Expression){
		"levels":         r.readLevels,
		"required":       func(e hcl.Expression) { r.Required = r.words(e) },
		"rule_dirs":      r.readRuleDirs,
		"ceiling":        r.readCeiling,
		"golden_targets": r.readTargets,
	}
	known := slices.Sorted(maps.Keys(settings))
	for name, attribute := range body.Attributes {
		if read := settings[name]; read != nil {
			read(attribute.Expr)
		} else {
			r.problems.Add(diag.Errorf(r.at(attribute.NameRange), "unknown setting %q", name).Suggesting(name, known))
		}
	}
	for _, block := range body.Blocks {
		r.problems.Add(diag.Errorf(r.at(block.TypeRange), "%s has no blocks: write each setting as NAME = VALUE", FileName).
			Suggesting(block.Type, known))
	}
}

func (r *configReader) at(place hcl.Range) diag.Range { return policyfile.Range(r.file, place) }

// word reads a quoted string. Nothing is evaluated, so no file can take long to read.
func (r *configReader) word(e hcl.Expression) (word diag.Name, ok bool) {
	word.At = r.at(e.Range())
	if template, is := e.(*hclsyntax.TemplateExpr); is && template.IsStringLiteral() {
		value, _ := template.Value(nil)
		word.Text = value.AsString()
	}
	if word.Text == "" {
		r.problems.Add(diag.Errorf(word.At, "expected text in double quotes"))
	}
	return word, word.Text != ""
}

func (r *configReader) words(e hcl.Expression) (words []diag.Name) {
	items, problems := hcl.ExprList(e)
	if problems != nil {
		r.problems.Add(diag.Errorf(r.at(e.Range()), "expected a list").WithHint(`write ["a", "b"]`))
	}
	for _, item := range items {
		if word, ok := r.word(item); ok {
			words = append(words, word)
		}
	}
	return words
}

func (r *configReader) readLevels(e hcl.Expression) {
	object, is := e.(*hclsyntax.ObjectConsExpr)
	if !is {
		r.problems.Add(diag.Errorf(r.at(e.Range()), "expected a map").WithHint(`write { RULE = "off" }`))
		return
	}
	seen := map[string]bool{}
	for _, item := range object.Items {
		rule, named := diag.Name{Text: hcl.ExprAsKeyword(item.KeyExpr), At: r.at(item.KeyExpr.Range())}, true
		if rule.Text == "" {
			rule, named = r.word(item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr).Wrapped)
		}
		word, given := r.word(item.ValueExpr)
		level, known := diag.ParseLevel(word.Text)
		switch {
		case !named || !given:
		case !known && word.Text != "off":
			r.problems.Add(diag.Errorf(word.At, "unknown level %q", word.Text).WithHint("the levels are error, warning, note and off"))
		case seen[rule.Text]:
			r.problems.Add(diag.Errorf(rule.At, "%s has a level already", rule.Text))
		default:
			seen[rule.Text] = true
			r.Levels = append(r.Levels, lint.Setting{Rule: rule, Level: level})
		}
	}
}

// path returns the name of a file that the settings name.
func (r *configReader) path(word diag.Name) string {
	name := filepath.FromSlash(word.Text)
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(r.file.Name), name)
}

func (r *configReader) readCeiling(e hcl.Expression) {
	if word, ok := r.word(e); ok && remote.IsAddress(word.Text) {
		r.Ceiling = word
	} else if ok {
		r.Ceiling = diag.Name{Text: r.path(word), At: word.At}
	}
}

// readSharedRules reads a directory of another repository, through the lock beside the settings.
func (r *configReader) readSharedRules(address diag.Name) {
	dir, err := remote.ParseAddress(address.Text)
	if err != nil {
		r.problems.Add(diag.Errorf(address.At, "cannot use the rules: %v", err))
		return
	}
	var rules []*diag.File
	lock, err := r.vendored.OpenBeside(r.file.Name)
	if err == nil {
		rules, err = lock.ReadRules(dir)
	}
	if err != nil {
		r.problems.Add(diag.Errorf(address.At, "cannot use the rules: %v", err).WithHint("run: cordonc vendor %s", r.file.Name))
	}
	for _, rule := range rules {
		rule.UsedAt = address.At
	}
	r.SharedRules = append(r.SharedRules, rules...)
}

func (r *configReader) readRuleDirs(e hcl.Expression) {
	for _, word := range r.words(e) {
		if remote.IsAddress(word.Text) {
			r.readSharedRules(word)
			continue
		}
		dir := r.path(word)
		if !r.isDir(dir) {
			r.problems.Add(diag.Errorf(word.At, "there is no directory %s", dir).WithHint("a relative path starts at the directory of %s", r.file.Name))
		}
		r.RuleDirs = append(r.RuleDirs, dir)
		if !paths.Within(filepath.ToSlash(paths.RealAbs(dir)), filepath.ToSlash(paths.RealAbs(filepath.Dir(r.file.Name)))) {
			r.ForeignDirs = append(r.ForeignDirs, paths.RealAbs(dir))
		}
	}
}

func (r *configReader) readTargets(e hcl.Expression) {
	r.GoldenTargets, r.targetsAt = nil, r.at(e.Range())
	for _, word := range r.words(e) {
		if target := compile.Target(word.Text); !slices.Contains(targets.Names[compile.Target](), target) {
			r.problems.Add(diag.Errorf(word.At, "unknown target %q", word.Text).
				Suggesting(word.Text, targets.Names[string]()))
		} else if !slices.Contains(r.GoldenTargets, target) {
			r.GoldenTargets = append(r.GoldenTargets, target)
		}
	}
}
