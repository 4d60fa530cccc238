package policy

import (
	"iter"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/lists"
)

// anyText is the placeholder for "*" in a sample. No entry can contain it, so only a wildcard matches it.
const anyText = "\x00"

// sample returns the most general name that a glob matches: "\x00.key" for "*.key". A glob that
// matches it, such as "*y", matches every name that "*.key" does, so one test decides inclusion.
func sample(glob string) string { return strings.ReplaceAll(glob, "*", anyText) }

// budget is how many more steps a comparison may take.
type budget int

func (b *budget) spend(steps int) bool {
	*b -= budget(steps)
	return *b >= 0
}

// overlap intersects two globs, by a product construction over their characters. The result is a
// union of globs: "a*" and "*z" give "a*z".
func (b *budget) overlap(left, right string) (globs []string) {
	var join func(done, left, right string)
	join = func(done, left, right string) {
		leftStar, rightStar := strings.HasPrefix(left, "*"), strings.HasPrefix(right, "*")
		switch {
		case !b.spend(1):
		case left == "*" && right != "" || left == "" && right == "":
			globs = append(globs, done+right)
		case right == "*" && left != "":
			globs = append(globs, done+left)
		case leftStar && rightStar:
			join(done+"*", left[1:], right)
			join(done+"*", left, right[1:])
		case rightStar:
			join(done, right, left)
		case leftStar:
			join(done, left[1:], right)
			if right != "" {
				join(done+right[:1], left, right[1:])
			}
		case left != "" && right != "" && left[0] == right[0]:
			join(done+left[:1], left[1:], right[1:])
		}
	}
	leftEnd, rightEnd := left[strings.LastIndexByte(left, '*')+1:], right[strings.LastIndexByte(right, '*')+1:]
	if strings.HasSuffix(leftEnd, rightEnd) || strings.HasSuffix(rightEnd, leftEnd) {
		join("", left, right)
	}
	return globs
}

// refine returns the globs and their overlaps with each of the others, each once.
func (b *budget) refine(globs, others []string) []string {
	for _, glob := range slices.Clone(globs) {
		for _, other := range others {
			if !b.spend(1) {
				return globs
			}
			globs = append(globs, b.overlap(glob, other)...)
		}
	}
	for i := range globs {
		for strings.Contains(globs[i], "**") {
			globs[i] = strings.ReplaceAll(globs[i], "**", "*")
		}
	}
	return lists.Distinct(globs)
}

// spellings yields real names for a sample, the most readable first: "x.key", then "_0_.key".
// The last has a private-use character, which a policy is least likely to match by accident.
func spellings(sampled string, fillers ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, filler := range append(fillers, "_0_", "\U0010fffd") {
			if !yield(strings.ReplaceAll(sampled, anyText, filler)) {
				return
			}
		}
	}
}
