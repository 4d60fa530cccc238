// Package syscalls knows Linux's system calls on amd64 and arm64: their numbers,
// groups and argument widths, and the names of constants and errnos.
//
// Numbers and constants are generated from golang.org/x/sys, so they are the same
// on whichever system cordonc runs. A call newer than that module is unknown here.
package syscalls

//go:generate go run ./generate

import (
	"slices"
	"strings"
)

// Arch is a column of the tables.
type Arch int

// The architectures that have tables.
const (
	AMD64 Arch = iota
	ARM64
)

// ArchNamed returns the architecture that Go calls name.
func ArchNamed(name string) (Arch, bool) {
	index := slices.Index([]string{AMD64: "amd64", ARM64: "arm64"}, name)
	return Arch(index), index >= 0
}

// FirstShared is the number from which every architecture numbers new calls
// alike, in the order of their arrival. It came with Linux 5.1.
const FirstShared = 424

// absent stands for the number of a call that an architecture lacks.
const absent = -1

type row struct {
	name    string
	numbers [2]int16
}

// Call is a system call of one architecture.
type Call struct {
	Name   string
	Number uint32
}

// Calls returns an architecture's calls, sorted by name.
func Calls(arch Arch) []Call {
	calls := make([]Call, 0, len(rows))
	for _, r := range &rows {
		if r.numbers[arch] != absent {
			calls = append(calls, Call{Name: r.name, Number: uint32(r.numbers[arch])})
		}
	}
	return calls
}

// IsCall reports whether amd64 or arm64 has a call of this name.
func IsCall(name string) bool {
	_, found := slices.BinarySearchFunc(rows[:], name, func(r row, name string) int { return strings.Compare(r.name, name) })
	return found
}

// armPrivate are calls that 32-bit ARM keeps outside its numbered table.
const armPrivate = "breakpoint cacheflush get_tls set_tls usr26 usr32"

// IsForeign reports whether name is a call that only other architectures have.
func IsForeign(name string) bool {
	return slices.Contains(strings.Fields(foreignNames), name) || slices.Contains(strings.Fields(armPrivate), name)
}

// Names returns every call and every group.
func Names() []string {
	var names []string
	for _, r := range &rows {
		names = append(names, r.name)
	}
	for _, g := range &groups {
		names = append(names, g.name)
	}
	return names
}
