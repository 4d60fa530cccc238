package policyfile

import (
	"path/filepath"
	"strings"
)

// Format is a language that a policy can be written in. Its value is the extension of such a file.
type Format string

// The input formats.
const (
	HCL Format = ".hcl"
	// Cordon is Cordon's JSON.
	Cordon Format = ".json"
	// INI is mayi's configuration.
	INI Format = ".ini"
)

// Formats lists every input format.
var Formats = []Format{HCL, Cordon, INI}

// FormatOf returns the format that a file of this name is read in: HCL, unless its extension names another.
func FormatOf(name string) Format {
	for _, format := range Formats {
		if format.IsExtensionOf(name) {
			return format
		}
	}
	return HCL
}

// IsExtensionOf reports whether name ends in the format's extension, in any case.
func (f Format) IsExtensionOf(name string) bool {
	return strings.EqualFold(filepath.Ext(name), string(f))
}

// Reads reports whether a file of this name is read in the format.
func (f Format) Reads(name string) bool { return FormatOf(name) == f }
