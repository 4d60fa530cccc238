package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// maxAskPaths bounds the patterns that each supervised call may be checked against.
const maxAskPaths = 1000

var verdicts = [...]policy.Verdict{policy.Allow, policy.Ask, policy.Deny}

func verdictNamed(word string) (policy.Verdict, bool) {
	i := slices.IndexFunc(verdicts[:], func(v policy.Verdict) bool { return v.String() == word })
	return verdicts[max(i, 0)], i >= 0
}

func decodeAsk(b *body, block *hclsyntax.Block) {
	b.refuseBlocks(block, "path")
	attrs := b.attributesOf(block, "within", "dirs", "popup")
	ask := policy.Asking{Block: policy.Switch{Set: true, On: true, At: b.src.at(block.TypeRange)}}
	if within, set := attrs["within"]; set {
		ask.Within = within.paths()
	}
	if word, at := b.oneOf(attrs, "dirs", "read", "ask"); word != "" {
		ask.ListDirs = policy.Switch{Set: true, On: word == "read", At: at}
	}
	if popup, set := attrs["popup"]; set {
		ask.Popup = popup.toggle()
	}
	for _, inner := range block.Body.Blocks {
		if inner.Type == "path" && b.hasLabels(inner, "") {
			ask.Paths = append(ask.Paths, decodeAskPath(b, inner)...)
		}
	}
	b.own.Ask.Add(ask)
}

func decodeAskPath(b *body, block *hclsyntax.Block) []policy.AskPath {
	b.refuseBlocks(block)
	b.countAskPath(b.src.at(block.TypeRange))
	attrs := b.attributesOf(block, "match", "only_dirs", "read", "write")
	verdict := func(name string) policy.Verdict {
		word, _ := b.oneOf(attrs, name, "allow", "ask", "deny")
		if verdict, set := verdictNamed(word); set {
			return verdict
		}
		return policy.Ask
	}
	decoded := policy.AskPath{Read: verdict("read"), Write: verdict("write")}
	if onlyDirs, set := attrs["only_dirs"]; set {
		decoded.OnlyDirs = onlyDirs.toggle().On
	}
	match, set := attrs["match"]
	if !set {
		b.report(diag.Errorf(b.src.at(block.DefRange()), "path needs a pattern").WithHint(`add match = "PATTERN"`))
		return nil
	}
	v := match.value()
	if decoded.Match, set = b.text(v); !set {
		return nil
	}
	decoded.At = v.at
	return []policy.AskPath{decoded}
}

func (ld *load) countAskPath(at diag.Range) {
	if ld.askPaths++; ld.askPaths > maxAskPaths {
		ld.stop(diag.Errorf(at, "the policy has more than the limit of %d patterns for ask", maxAskPaths).
			WithHint("join patterns, or grant the directories that they stand for"))
	}
}

// oneOf decodes an attribute that takes one of a few words. The word is empty if it is not set, or wrong.
func (s *scope) oneOf(attrs map[string]attribute, name string, words ...string) (string, diag.Range) {
	v, given := givenIn(attrs, name)
	if !given {
		return "", v.at
	}
	word, ok := s.text(v)
	if ok && !slices.Contains(words, word) {
		s.report(diag.Errorf(v.at, `%s must be one of "%s"`, name, strings.Join(words, `", "`)))
		return "", v.at
	}
	return word, v.at
}

func printAsk(out *printer, p policy.Policy) {
	ask := p.Ask
	if !ask.Block.On && len(ask.Paths) == 0 {
		return
	}
	out.at = ask.Block.At
	out.block("ask", func() {
		out.paths("within", ask.Within)
		if ask.ListDirs.Set {
			out.set("dirs", map[bool]string{true: `"read"`, false: `"ask"`}[ask.ListDirs.On])
		}
		out.toggle("popup", ask.Popup)
		for _, block := range ask.Paths {
			out.askPath(block)
		}
	})
}

func (out *printer) askPath(block policy.AskPath) {
	out.block("path", func() {
		out.set("match", out.quote(block.Match, block.At))
		out.toggle("only_dirs", policy.Switch{Set: block.OnlyDirs, On: true, At: block.At})
		for _, access := range []policy.Access{policy.CanRead, policy.CanWrite} {
			if verdict := block.For(access); verdict != policy.Ask {
				out.set(access.String(), policyfile.Quote(verdict.String()))
			}
		}
	})
}
