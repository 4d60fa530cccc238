package policy

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// compareAskedFiles reports the files that can newly be asked for.
func compareAskedFiles(c *comparison) {
	if len(c.to.AskRoots) == 0 {
		return
	}
	// Whatever may be asked for is compared as if it were granted.
	granted := comparison{from: c.from.withAskRoots(ReadWrite), to: c.to.withAskRoots(ReadWrite), reversed: c.reversed, field: c.field, asking: true, shorten: c.shorten}
	compareFiles(&granted)
	for _, change := range granted.changes {
		if change.Undecided || granted.to.Look(change.Witness.Subject.Text).Asks() {
			change.Witness = Question{}
			c.changes = append(c.changes, change)
		}
	}
}

// compareAnswers reports what needs no question any more. Patterns are not compared by
// meaning: any change counts, unless it only lowers a verdict, adds a block that denies
// everything, or drops one that allows everything.
func compareAnswers(c *comparison) {
	if len(c.to.AskRoots) == 0 {
		return
	}
	from, to := c.from.Policy.Ask, c.to.Policy.Ask
	if to.ListDirs.On && !from.ListDirs.On {
		c.gain(from.ListDirs.At, to.ListDirs.At, "list directories without a question")
	}
	// lowest is the lowest verdict that a new block could take the place of.
	lowest, old := Ask, from.Paths
	dropUntil := func(end int) {
		for _, block := range old[:end] {
			if min(block.Read, block.Write) < Allow {
				c.gain(block.At, diag.Range{}, "get past the block for %s", block.Match).Undecided = !c.reversed
			}
		}
		old = old[end:]
	}
	for _, block := range from.Paths {
		lowest = min(lowest, block.Read, block.Write)
	}
	for _, block := range to.Paths {
		before := AskPath{Read: lowest, Write: lowest}
		for i, candidate := range old {
			if candidate.Match == block.Match && candidate.OnlyDirs == block.OnlyDirs {
				dropUntil(i)
				before, old = candidate, old[1:]
				break
			}
		}
		for _, access := range []Access{CanRead, CanWrite} {
			if verdict := block.For(access); verdict > before.For(access) {
				c.gain(before.At, block.At, "%s%s what matches %s%s",
					lists.Either(verdict == Ask, "ask to ", ""), access, block.Match, lists.Either(verdict == Allow, " without a question", ""))
			}
		}
	}
	dropUntil(len(old))
}

func compareAskedHosts(c *comparison) {
	switch {
	case !c.to.Policy.AsksForHosts():
	case !c.from.Policy.AsksForHosts() && !c.from.Network.AnyHost:
		c.gain(diag.Range{}, c.to.Policy.Ask.Block.At, "ask to connect to any host")
	default:
		for _, rule := range c.from.Network.Deny.List {
			if c.to.Network.Deny.Denying(rule.Pattern) == nil {
				c.gain(rule.Entry.At, c.to.Policy.Ask.Block.At, "ask to connect to %s", rule.Entry.Text)
			}
		}
	}
	if c.to.Policy.Ask.Popup.On && !c.from.Policy.Ask.Popup.On {
		c.differ(c.from.Policy.Ask.Popup.At, c.to.Policy.Ask.Popup.At, "is asked about in a popup")
	}
}
