package diag

import (
	"cmp"
	"slices"
)

// isFile reports whether the range is in a file that the user has, as opposed to a preset or a flag.
func (r Range) isFile() bool {
	return r.Filename() != "" && !r.File.isLabel && !r.InPreset()
}

// inFile returns the range, or for a preset the place that brings it in. It has no place if neither is in a file.
func (r Range) inFile() Range {
	for r.InPreset() {
		r = r.File.UsedAt
	}
	if !r.isFile() {
		return Range{}
	}
	return r
}

// InFile returns d at a place in one of the user's files. What is in a preset moves to the
// use block that brings it in, and what is in no file to fallback. The old place becomes a related one.
func (d Diagnostic) InFile(fallback Range) Diagnostic {
	if d.At.isFile() {
		return d
	}
	if d.At.File != nil {
		d.Related = slices.Insert(slices.Clip(d.Related), 0, Related{Message: "it comes from here", At: d.At})
	}
	d.At = cmp.Or(d.At.inFile(), fallback)
	return d
}
