// Package docs reads the manual's tables of attributes, blocks and functions, so that an editor shows the very same text.
package docs

import (
	_ "embed"
	"regexp"
	"strings"
)

var (
	//go:embed language.md
	languagePage string
	//go:embed presets.md
	presetsPage string
)

// Kind says what a [Term] is.
type Kind string

// The kinds of term.
const (
	Attribute Kind = "attribute"
	Block     Kind = "block"
	Function  Kind = "function"
)

// Term is one name of the policy language. Its texts are Markdown without links.
type Term struct {
	Kind Kind
	// In is the type of the block that holds it, or "" for the body of a file. For a code block it is the language.
	In   string
	Name string
	// Usage is how it is written: the name with any label or parameters.
	Usage string
	// Value says what an attribute takes.
	Value   string
	Meaning string
}

// Terms returns the terms in the manual's order. It parses the pages at each call.
func Terms() (terms []Term) {
	code := regexp.MustCompile("`(([a-z_]+)[^`]*)`")
	add := func(like Term, names string) {
		for _, match := range code.FindAllStringSubmatch(names, -1) {
			like.Usage, like.Name = match[1], match[2]
			terms = append(terms, like)
		}
	}
	for _, row := range table(languagePage, "Attributes") {
		add(Term{Kind: Attribute, Value: row[1], Meaning: row[2]}, row[0])
	}
	for _, row := range table(languagePage, "Blocks") {
		add(Term{Kind: Block, Meaning: row[1]}, row[0])
	}
	for _, row := range table(languagePage, "Inside blocks") {
		// The last word is the block's type, or the label of a code block.
		words := strings.Fields(row[0])
		term := Term{Kind: Attribute, In: strings.Trim(words[len(words)-1], "`\""), Value: row[2], Meaning: row[3]}
		if term.Value == string(Block) {
			term.Kind, term.Value = Block, ""
		}
		add(term, row[1])
	}
	for _, row := range append(table(languagePage, "Expressions"), table(presetsPage, "Host facts")...) {
		add(Term{Kind: Function, Meaning: row[1]}, row[0])
	}
	return terms
}

// table returns the cells of the first table under a heading, without its header.
func table(page, heading string) (rows [][]string) {
	link := regexp.MustCompile(`\[([^\]]+)\]\([^)]+\)`)
	_, section, _ := strings.Cut(strings.ReplaceAll(page, "\r\n", "\n"), "# "+heading+"\n")
	_, section, _ = strings.Cut(section, "---|\n")
	section, _, _ = strings.Cut(section, "\n\n")
	for line := range strings.Lines(link.ReplaceAllString(section, "$1")) {
		rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
	}
	return rows
}
