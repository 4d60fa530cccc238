package lsp

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/docs"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/spelling"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// nameCounts counts the names at the top of a file that are cordonc's own, and those that are not.
type nameCounts struct{ own, foreign, foreignBlocks int }

func (s *server) nameCounts(doc *document) (c nameCounts) {
	// Packer, Terragrunt, Nomad and Docker's bake use these too.
	common := []string{"variable", "locals", "group", "env"}
	names := lists.Map(s.termsIn(""), func(term docs.Term) string { return term.Name })
	// The first names are enough, and looking for misspellings is slow.
	const most = 100
	items := doc.outline().top.children
	for _, item := range items[:min(len(items), most)] {
		misspelled := spelling.Closest(item.name, names) != ""
		switch {
		case slices.Contains(common, item.name):
		case slices.Contains(names, item.name) || misspelled && strings.Contains(item.name, "_"):
			c.own++
		case item.form != unfinished && !misspelled:
			if c.foreign++; item.form == block {
				c.foreignBlocks++
			}
		}
	}
	return c
}

func mayBePolicy(path string) bool {
	return policyfile.HCL.IsExtensionOf(path) && !config.IsSearchedFor(path)
}

// isPolicy tells a policy from the HCL of other tools. Even the name is no proof: Vault and Nomad have their policy.hcl.
func (s *server) isPolicy(doc *document) bool {
	if doc.recognized || !mayBePolicy(doc.path) {
		return doc.recognized
	}
	c, named := s.nameCounts(doc), policyfile.IsPolicyName(filepath.Base(doc.path))
	doc.recognized = c.own > 0 && (named || c.own >= c.foreign)
	return doc.recognized || named && c.foreignBlocks == 0
}

// isInLanguage reports whether the document is a policy, a module in HCL that an open one uses, or could yet become either.
func (s *server) isInLanguage(doc *document) bool {
	if s.isPolicy(doc) || mayBePolicy(doc.path) && s.nameCounts(doc).foreign == 0 {
		return true
	}
	s.checkStale(nil)
	return policyfile.HCL.Reads(doc.path) && len(s.usersOf(doc)) > 0
}
