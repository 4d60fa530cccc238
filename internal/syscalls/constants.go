package syscalls

import (
	_ "embed" // for the generated lists
	"strconv"
	"strings"
)

// The lists stay text, so that a policy with no named constant pays nothing for them.
var (
	//go:embed constants.txt
	constants string
	//go:embed errnos.txt
	errnos string
	//go:embed foreign.txt
	foreignNames string
)

// The errnos that cordonc itself chooses. Linux's numbers, whatever the host's are.
const (
	EPERM  = 1
	ENOSYS = 38
)

// MaxErrno is the highest errno that a filter can return.
const MaxErrno = 4095

// Constant returns the value of a name such as AF_INET6. A negative one is in two's complement.
func Constant(arch Arch, name string) (uint64, bool) { return lookUp(constants, name, int(arch)) }

// ConstantNames returns the names that [Constant] knows on either architecture.
func ConstantNames() []string { return namesIn(constants) }

// Errno returns the number of a name such as EPERM. Both architectures agree on it.
func Errno(name string) (uint64, bool) { return lookUp(errnos, name, 0) }

// ErrnoNames returns the names that [Errno] knows.
func ErrnoNames() []string { return namesIn(errnos) }

// ErrnoName returns the name of an errno, or its number if it has none.
func ErrnoName(errno uint16) string {
	number := strconv.Itoa(int(errno))
	if before, _, found := strings.Cut(errnos, " "+number+"\n"); found {
		return before[strings.LastIndexByte(before, '\n')+1:]
	}
	return number
}

func lookUp(list, name string, column int) (uint64, bool) {
	_, rest, found := strings.Cut(list, "\n"+name+" ")
	if !found || strings.ContainsAny(name, " \n") {
		return 0, false
	}
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseInt(strings.Fields(line)[column], 0, 64)
	return uint64(value), err == nil
}

func namesIn(list string) (names []string) {
	for line := range strings.Lines(list) {
		if name, _, _ := strings.Cut(line, " "); name != "#" {
			names = append(names, name)
		}
	}
	return names
}
