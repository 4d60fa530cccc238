package explain

import (
	"fmt"

	"github.com/cordonc/cordonc/policy"
)

func askEntries(r *policy.Resolved) (entries []Entry) {
	ask, shorten := r.Policy.Ask, r.Shortener()
	put := either(ask.Popup.On, "put to the user in a popup", "put to the user")
	for _, root := range r.AskRoots {
		entries = append(entries, Entry{Subject: shorten(root.Path), Effect: put + ", unless granted", At: root.At})
	}
	if ask.ListDirs.On {
		entries = append(entries, Entry{Subject: "listing directories", Effect: "allowed", Depth: 1, At: ask.ListDirs.At})
	}
	for _, block := range ask.Paths {
		effect := fmt.Sprintf("read: %s, write: %s%s", block.Read, block.Write, either(block.OnlyDirs, ", for directories", ""))
		entries = append(entries, Entry{Subject: block.Match, Effect: effect, Depth: 1, At: block.At})
	}
	if r.Policy.AsksForHosts() {
		entries = append(entries, Entry{Subject: "any other host", Effect: put, At: ask.Block.At})
	}
	return entries
}
