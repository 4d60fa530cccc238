package explain

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/cordonc/cordonc/policy"
)

func elixirEntries(r *policy.Resolved) []Entry {
	code := r.Policy.Code.Elixir
	if !code.Block.Set {
		return nil
	}
	entries := []Entry{{Subject: "any function not listed", Effect: "refused by eval", At: code.Block.At}}
	for _, set := range code.Sets {
		entries = append(entries, Entry{Subject: "the set " + set.Text, Effect: "allowed", At: set.At})
	}
	list := code.Allowlist()
	for _, f := range code.Allow {
		effect := "refused: " + list.Decide(f.Call).Reason
		if reach := list.Reach(f.Call); reach != 0 {
			effect = fmt.Sprintf("allowed, up to taint %s", reach)
		}
		entries = append(entries, Entry{Subject: f.String(), Effect: effect, At: f.At})
	}
	for _, f := range code.Except {
		entries = append(entries, Entry{Subject: f.String(), Effect: "refused", At: f.At})
	}
	for _, helper := range code.Helpers {
		entries = append(entries, Entry{Subject: helper.Text, Effect: "trusted helper", At: helper.At})
	}
	if code.MaxTaint.Value != 0 {
		entries = append(entries, Entry{Subject: "max_taint", Effect: code.MaxTaint.Value.String(), At: code.MaxTaint.At})
	}
	return entries
}

func javaScriptEntries(r *policy.Resolved) []Entry {
	code := r.Policy.Code.JavaScript
	if !code.Block.Set {
		return nil
	}
	entries := append([]Entry{{Subject: "any module not listed", Effect: "refused by eval", At: code.Block.At}}, nameEntries(code.Modules, "allowed")...)
	if root := r.ScriptRoot(); root != "" {
		effect := "root, up to " + humanize.IBytes(uint64(code.Allowance()))
		entries = append(entries, Entry{Subject: r.Shortener()(root), Effect: effect, At: code.Root().At})
	}
	for _, rate := range code.Rates {
		entries = append(entries, Entry{Subject: rate.Module, Effect: fmt.Sprintf("%d uses in %v", rate.Count, rate.Per), At: rate.At})
	}
	if code.Teaching.On {
		entries = append(entries, Entry{Subject: "the language", Effect: "teaching subset", At: code.Teaching.At})
	}
	return entries
}
