package lang

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/projectcache"
	"github.com/cordonc/cordonc/policy"
)

// Under assumptions a body is rewritten before it is decoded. What is constant becomes a literal,
// a path that is not gets a stand-in, and all else moves to the [Residue].

var (
	pathLists  = []string{"read_only", "read_write", "tmpfs", "sockets", "devices", "deny", "deny_except", "deny_write", "deny_write_except", "git_config"}
	otherLists = []string{"pass_env", "unset_env", "allow_hosts", "deny_hosts", "loopback_ports", "listen_ports", "publish_ports", "private_hosts", "mach_services", "accept_gaps"}
)

func (s *scope) specialized(syntax *hclsyntax.Body) *hclsyntax.Body {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: syntax.SrcRange}
	for _, attr := range inOrder(syntax.Attributes) {
		var expr hclsyntax.Expression
		switch {
		case attr.Name == "accept_gaps" && !s.call.commandLine:
		case slices.Contains(pathLists, attr.Name) || slices.Contains(otherLists, attr.Name):
			expr = s.specializedList(attr, syntax)
		case attr.Name == "env":
			expr = s.specializedEnv(attr)
		default:
			expr = s.specializedValue(attr.Name, attr.Expr)
		}
		// The directory to start in may lie in a grant that has moved.
		if expr != nil && attr.Name != "working_dir" {
			body.Attributes[attr.Name] = withExpr(attr, expr)
		}
	}
	for _, block := range syntax.Blocks {
		if block = s.specializedBlock(block); block != nil {
			body.Blocks = append(body.Blocks, block)
		}
	}
	if s.assumed.lines != nil {
		body.Attributes = nil
	}
	return body
}

func withExpr(attr *hclsyntax.Attribute, expr hclsyntax.Expression) *hclsyntax.Attribute {
	copied := *attr
	copied.Expr = expr
	return &copied
}

// counts reports whether a term can be part of a policy.
func (s *scope) counts(t *term) bool {
	s.assumed.Fails = s.assumed.Fails || t.traits&(fails|unjudged) == fails
	return t.traits&(fails|unjudged) == 0
}

// leaveOpen records an entry that is no constant.
func (s *scope) leaveOpen(name string, t *term, at diag.Range) {
	entry := OpenEntry{
		Name: name, Text: t.String(), When: s.assumed.launch, At: at, Preset: s.src.preset,
		Constant: t.traits&varies == 0, FromHost: t.traits&readsHost != 0,
	}
	if read := hostReads(t); len(read) == 1 && read[0].kind == inputTerm {
		entry.Variable = string(read[0].input[1:])
	}
	if s.assumed.Entries = append(s.assumed.Entries, entry); !entry.Constant {
		s.list(name + " " + entry.Text)
	}
}

// hostReads follows a term down to where it reads the host, as far as there is only one way.
func hostReads(t *term) []*term {
	reading := slices.DeleteFunc(slices.Clone(t.args), func(arg *term) bool { return arg.traits&readsHost == 0 })
	if len(reading) == 1 && t.kind != inputTerm && !t.isCall("env", "tool_dir", "url_hosts", "tool_config", "installed", "git_repositories", "without_credentials") {
		return hostReads(reading[0])
	} else if t.traits&readsHost == 0 {
		return nil
	}
	return append(reading, t)
}

// list adds a line to [Loader.Dependences].
func (s *scope) list(line string) {
	if s.assumed.lines == nil || s.src.preset {
		return
	}
	if program := s.assumed.launch.Program; program != "" {
		line = "program " + policyfile.Quote(program) + ": " + line
	}
	if platform := s.assumed.launch.Platform; platform != "" {
		line = "platform " + policyfile.Quote(string(platform)) + ": " + line
	}
	s.assumed.lines[line] = true
}

// startingDir says where the file's relative paths start, unless that is path.root. A ceiling's count as the policy's.
func (s *scope) startingDir() string {
	if relative, err := filepath.Rel(s.root, s.dir); err == nil && relative != "." && !s.assumed.FixedVars {
		return " from " + policyfile.Quote(filepath.ToSlash(relative))
	}
	return ""
}

func (s *scope) specializedValue(name string, expr hclsyntax.Expression) hclsyntax.Expression {
	if t := s.termOf(expr); t.isConstant() {
		return evaluated(t.value, expr.Range())
	} else if s.counts(t) {
		s.leaveOpen(name, unconverted(t), s.src.at(expr.Range()))
	}
	return nil
}

func unconverted(t *term) *term {
	for t.kind == conversionTerm {
		t = t.args[0]
	}
	return t
}

// entriesOf splits a list into terms that each stand for some of its entries, so that one can change alone.
func (s *scope) entriesOf(list *term, flat bool, at hcl.Range) (entries []*term) {
	list = unconverted(list)
	s.spend(s.src.at(at), 1+len(list.args))
	each := func(inner *term, flat bool, wrap func(*term) *term) {
		for _, entry := range s.entriesOf(inner, flat, at) {
			s.spend(s.src.at(at), callSteps)
			if entry = wrap(entry); entry != nil {
				entries = append(entries, entry)
			}
		}
	}
	same := func(t *term) *term { return t }
	elements, isTuple := list.parts(tupleTerm)
	switch {
	case isTuple && !flat:
		return elements
	case isTuple || list.isCall("concat", "distinct", "sort"):
		for _, element := range elements {
			each(element, flat, same)
		}
	case list.isConstant() && list.value.IsNull():
	case list.isCall("flatten") && len(list.args) == 1:
		each(list.args[0], true, same)
	case list.isCall("compact") && len(list.args) == 1:
		each(list.args[0], flat, func(t *term) *term {
			if t.isConstant() && (t.value.IsNull() || t.value.RawEquals(cty.StringVal(""))) {
				return nil
			}
			return t
		})
	case list.isCall("optional", "ensure_dir") && len(list.args) == 1:
		each(list.args[0], flat, func(t *term) *term { return s.foldedCall(list.name, []*term{t}, at) })
	case list.kind == conditionalTerm:
		for i, word := range []string{" if ", " unless "} {
			each(list.args[i+1], flat, func(t *term) *term {
				guarded := compound(otherTerm, t.String()+word+list.args[0].String(), t, list.args[0])
				guarded.traits = guarded.traits&^fails | list.args[0].traits
				return guarded
			})
		}
	case list.kind == loopTerm && flat:
		each(list.args[2], true, func(t *term) *term { return loopOf(list.name, list.args[0], list.args[1], t) })
	default:
		return []*term{list}
	}
	return entries
}

func (s *scope) specializedList(attr *hclsyntax.Attribute, body *hclsyntax.Body) hclsyntax.Expression {
	list := &hclsyntax.TupleConsExpr{SrcRange: attr.Expr.Range()}
	add := func(t *term, at hcl.Range) {
		switch t = unconverted(t); {
		case t.isConstant():
			list.Exprs = append(list.Exprs, evaluated(t.value, at))
		case !s.counts(t):
		case slices.Contains(pathLists, attr.Name):
			list.Exprs = append(list.Exprs, evaluated(cty.StringVal(s.standIn(t)), at))
			if s.assumed.lines != nil && t.traits&varies != 0 && !s.src.preset {
				s.list(attr.Name + " " + t.String() + s.startingDir() + s.counterpart(attr.Name, body))
			}
		default:
			s.leaveOpen(attr.Name, t, s.src.at(at))
		}
	}
	if written, is := attr.Expr.(*hclsyntax.TupleConsExpr); is {
		for _, expr := range written.Exprs {
			add(s.termOf(expr), expr.Range())
		}
		return list
	}
	s.muted++
	defer func() { s.muted-- }()
	for _, entry := range s.entriesOf(s.termOf(attr.Expr), false, list.SrcRange) {
		add(entry, list.SrcRange)
	}
	return list
}

// counterpart spells the exceptions of a body's denies, or the denies of its exceptions.
func (s *scope) counterpart(name string, body *hclsyntax.Body) string {
	other := body.Attributes[map[string]string{"deny": "deny_except", "deny_except": "deny", "deny_write": "deny_write_except", "deny_write_except": "deny_write"}[name]]
	if other == nil {
		return ""
	}
	var texts []string
	for _, entry := range s.entriesOf(s.termOf(other.Expr), false, other.SrcRange) {
		texts = append(texts, entry.String())
	}
	slices.Sort(texts)
	return abridged(fmt.Sprintf(", with %s [%s]", other.Name, strings.Join(slices.Compact(texts), ", ")))
}

// standIn returns a path for a term. A literal end is kept, so that "${dir}/a/b" lies under "${dir}/a".
func (s *scope) standIn(t *term) string {
	if t = unconverted(t); t.isCall("optional", "ensure_dir") && len(t.args) > 0 {
		return map[string]string{"optional": optionalMark, "ensure_dir": ensureMark}[t.name] + s.standIn(t.args[0])
	}
	rest := ""
	if t.kind == templateTerm {
		last := len(t.args) - 1
		end, _ := t.args[last].literal()
		if before, after, found := strings.Cut(end, "/"); found && !slices.Contains(strings.Split(after, "/"), "..") {
			t, rest = unconverted(s.templateOf(append(slices.Clone(t.args[:last]), constant(cty.StringVal(before))))), "/"+after
		}
	}
	switch {
	case t.input == homeInput:
		return "~" + rest
	case t.isCall("cache_dir"):
		return projectcache.Caches.Top("~") + "/PROJECT" + rest
	case t.isCall("state_dir"):
		return projectcache.States.Top("~") + "/PROJECT" + rest
	}
	// The value may be a relative path, so it counts where that would start.
	identity, start := t.String(), t
	if t.kind == templateTerm {
		start = t.args[0]
	}
	if text, _ := start.literal(); !s.src.preset && start.input != cwdInput && start.input != homeInput && !path.IsAbs(text) && !strings.HasPrefix(text, "~/") {
		identity += s.startingDir()
	}
	standIn := path.Join(UnknownDir, digest(identity))
	s.assumed.Paths[standIn] = "${" + identity + "}"
	return standIn + rest
}

func (s *scope) specializedEnv(attr *hclsyntax.Attribute) hclsyntax.Expression {
	var kept []hclsyntax.Expression
	at, place := attr.Expr.Range(), attr.NameRange
	pending, seen := []*term{s.termOf(attr.Expr)}, map[string]bool{}
	for len(pending) > 0 {
		// The last of a name wins.
		t := unconverted(pending[len(pending)-1])
		pending = pending[:len(pending)-1]
		s.spend(s.src.at(at), 1+len(t.args))
		pairs, isObject := t.parts(objectTerm)
		switch {
		case t.isCall("merge"):
			pending = append(pending, t.args...)
		case isObject:
			for i := len(pairs) - 2; i >= 0; i -= 2 {
				name, named := pairs[i].literal()
				v := unconverted(pairs[i+1])
				if !named && s.counts(pairs[i]) && s.counts(v) {
					s.leaveOpen("env", objectOf(pairs[i], v), s.src.at(place))
				} else if named && !seen[name] && s.counts(v) {
					if seen[name] = true; !v.isConstant() {
						s.leaveOpen("env."+name, v, s.src.at(place))
						v = constant(cty.StringVal(digest(v.text)))
					}
					kept = append(kept, evaluated(pairs[i].value, place), evaluated(v.value, place))
				}
			}
		case !t.isConstant() && s.counts(t):
			s.leaveOpen("env", t, s.src.at(place))
		}
	}
	return objectExpr(kept, at)
}

func (s *scope) specializedBlock(block *hclsyntax.Block) *hclsyntax.Block {
	if s.isKeyEndpoint(block) {
		return nil
	}
	copied := *block
	copied.Body = &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: block.Body.SrcRange}
	switch block.Type {
	case "variable", "locals", "use", "group", "platform", "program":
		return block
	case "expect":
		return nil
	case "limits":
		for _, attr := range inOrder(block.Body.Attributes) {
			if expr := s.specializedValue("limits."+attr.Name, attr.Expr); expr != nil {
				copied.Body.Attributes[attr.Name] = withExpr(attr, expr)
			}
		}
		return &copied
	}
	whole, rewritten := s.blockTerm(block)
	if !s.counts(whole) {
		return nil
	}
	if rewritten == nil || block.Type != "mount" || s.assumed.lines != nil {
		s.leaveOpen(block.Type, whole, s.src.at(block.DefRange()))
	}
	if s.assumed.lines != nil {
		return nil
	}
	return rewritten
}

// blockTerm returns a block as one term, and with literals for its values if they are all known.
func (s *scope) blockTerm(block *hclsyntax.Block) (*term, *hclsyntax.Block) {
	copied := *block
	copied.Body = &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: block.Body.SrcRange}
	var parts, pairs []*term
	known := true
	for _, label := range block.Labels {
		parts = append(parts, constant(cty.StringVal(label)))
	}
	for _, attr := range inOrder(block.Body.Attributes) {
		t := s.termOf(attr.Expr)
		pairs = append(pairs, constant(cty.StringVal(attr.Name)), t)
		switch {
		case t.isConstant():
			// The ordinary evaluator gives each entry of a list its own place.
			if _, is := s.constantContext(attr.Expr, loopNames{}); !is {
				attr = withExpr(attr, evaluated(t.value, attr.Expr.Range()))
			}
		case block.Type == "mount" && attr.Name == "from":
			attr = withExpr(attr, evaluated(cty.StringVal(s.standIn(t)), attr.Expr.Range()))
		default:
			known = false
		}
		copied.Body.Attributes[attr.Name] = attr
	}
	parts = append(parts, objectOf(pairs...))
	for _, inner := range block.Body.Blocks {
		t, rewritten := s.blockTerm(inner)
		parts, copied.Body.Blocks, known = append(parts, called(inner.Type, t)), append(copied.Body.Blocks, rewritten), known && rewritten != nil
	}
	whole := compound(otherTerm, joinTerms(parts)+s.startingDir(), parts...)
	if !known {
		return whole, nil
	}
	return whole, &copied
}

// assumedCall evaluates the arguments of a use block.
func (s *scope) assumedCall(block *hclsyntax.Block, c call) {
	var pairs []*term
	for _, attr := range inOrder(block.Body.Attributes) {
		t := s.termOf(attr.Expr)
		c.arguments[attr.Name] = argument{value: value{Value: cty.StringVal(t.String())}, nameAt: s.src.at(attr.NameRange), term: t}
		pairs = append(pairs, constant(cty.StringVal(attr.Name)), t)
	}
	name := block.Labels[0]
	use := compound(otherTerm, strings.TrimSuffix(policyfile.Quote(name)+" "+objectOf(pairs...).text, " {  }"))
	if use.traits = varies; strings.HasPrefix(name, "~/") {
		s.leaveOpen("use", use, c.at)
	} else if !IsModuleName(name) {
		s.list("use " + use.text)
	}
}

// narrow applies a block's condition to what is read until the returned function is called.
func (a *assumed) narrow(when policy.Condition) (restore func()) {
	outer := a.launch
	a.launch = policy.Condition{Platform: cmp.Or(when.Platform, outer.Platform), Program: cmp.Or(when.Program, outer.Program)}
	if !outer.Covers(a.launch) {
		a.launch.Platform = "none"
	}
	return func() { a.launch = outer }
}

// assumedJSON decodes Cordon JSON, whose relative paths start at the current directory.
func (s *scope) assumedJSON(root hcl.Expression) policy.Policy {
	s.dir = UnknownDir
	loaded := s.decodeCordon(root)
	loaded.WorkingDir = policy.Path{}
	for i, grant := range loaded.Grants {
		if grant.Path.IsRelative() {
			cwd := s.pathTerm("cwd")
			dir, known := cwd.literal()
			if !known {
				dir = s.standIn(cwd)
			}
			loaded.Grants[i].Path.Dir = dir
			s.list(grant.Kind.String() + " " + s.templateOf([]*term{cwd, constant(cty.StringVal("/" + path.Clean(grant.Path.Text)))}).String())
		}
	}
	return loaded
}

// assumedINI leaves a file of mayi's open as a whole if it reads a variable, since the order of its rules matters.
func (s *scope) assumedINI() policy.Policy {
	var lines []string
	for line := range iniLines(s.src.Text) {
		key, verdicts, _ := strings.Cut(line.string, "=")
		lines = append(lines, strings.TrimSpace(key)+" = "+strings.Join(strings.Fields(verdicts), " "))
	}
	whole := compound(otherTerm, policyfile.Quote(strings.Join(lines, "; ")))
	loaded := s.decodeINI()
	if s.readsVariable {
		whole.traits, loaded = varies, policy.Policy{}
	}
	s.leaveOpen("ask", whole, s.src.Span(0, 0))
	return loaded
}
