package cordonc

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// examplesPerPreset is how many changes to files are shown for one use of a preset.
const examplesPerPreset = 5

// folded counts, and does not list, what only repeats a preset's entries: those that are gone
// beyond the first few, and those that lie within what one new entry closes.
func (c Changes) folded() (kept Changes) {
	type cause struct {
		direction     policy.Direction
		before, after diag.Range
		platform      host.OS
		launch        string
	}
	shown := map[cause][]int{}
	for _, change := range c {
		key := cause{change.Direction, change.Before.OutsidePresets(), change.After.OutsidePresets(), change.Platform, change.Launch}
		into := -1
		if change.Field == policy.FilesField && change.Before.InPreset() && change.Programs == nil && !change.Undecided {
			if change.Direction == policy.Narrower {
				into = slices.IndexFunc(kept, func(outer Change) bool {
					return outer.Direction == policy.Narrower && outer.Field == policy.FilesField && outer.After == change.After && outer.After.File != nil &&
						outer.Platform == "" && outer.Launch == "" && outer.Programs == nil
				})
			}
			if like := shown[key]; into < 0 && len(like) == examplesPerPreset {
				into = like[len(like)-1]
			} else if into < 0 {
				shown[key] = append(like, len(kept))
			}
		}
		if into >= 0 {
			kept[into].More += 1 + change.More
		} else {
			kept = append(kept, change)
		}
	}
	return kept
}
