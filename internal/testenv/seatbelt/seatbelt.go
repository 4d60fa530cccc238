// Package seatbelt is a model of how macOS decides a request under an SBPL
// profile. Only tests use it, and it shares no code with the emitter.
//
// It follows Apple's own Scheme definition of the language as shipped in macOS
// 10.10, and reads only the part that cordonc writes: any other name is an
// error, as an unknown one is on a Mac. It has not been compared with a Mac.
package seatbelt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Request is one thing that a process tries.
type Request struct {
	// Operation is a specific one, such as file-read-data.
	Operation string
	// Path has no links. Vnode is the type of its file, such as DIRECTORY.
	Path, Vnode string
	// Name is that of a Mach service, a sysctl or the like.
	Name string
	// Protocol is tcp or udp. Remote and Local are HOST:PORT, with the loopback as localhost.
	Protocol, Remote, Local string
	// Facts holds the other filters that match, as written: "target self".
	Facts []string
}

// Profile holds the rules of each operation name, wildcards included.
type Profile struct {
	filtered map[string][]rule
	// fallback is the verdict where no filtered rule matches. Without one, the parent operation decides.
	fallback map[string]bool
}

type rule struct {
	allow   bool
	matches filter
}

// Allows decides a request.
func (p *Profile) Allows(request Request) bool {
	request.Path = fold(request.Path)
	for operation := request.Operation; ; {
		for _, rule := range slices.Backward(p.filtered[operation]) {
			if rule.matches(&request) {
				return rule.allow
			}
		}
		if allow, set := p.fallback[operation]; set {
			return allow
		}
		above, known := parent(operation)
		if !known {
			panic("seatbelt: a request for the unknown operation " + operation)
		}
		operation = above
	}
}

// parent returns the operation that an operation falls back on.
func parent(operation string) (string, bool) {
	for _, family := range [...][2]string{
		{"file-read*", " file-read-data file-read-metadata file-read-xattr "},
		{"file-write*", " file-write-create file-write-data file-write-unlink file-write-mode file-write-owner file-write-flags file-write-times file-write-xattr "},
		{"file*", " file-read* file-write* file-ioctl file-map-executable file-link file-clone file-mount "},
		{"process-info*", " process-info-pidinfo process-info-listpids "},
		{"process*", " process-fork process-exec* process-info* "},
		{"network-inbound", " network-bind "},
		{"network*", " network-outbound network-inbound "},
		{"default", " file* process* network* mach-lookup mach-register ipc-posix-sem sysctl-read iokit-open iokit-get-properties nvram* " +
			"system-socket system-fcntl system-privilege signal pseudo-tty lsopen appleevent-send user-preference-read "},
	} {
		if strings.Contains(family[1], " "+operation+" ") {
			return family[0], true
		}
	}
	return "", false
}

// Parse reads a profile.
func Parse(text string) (*Profile, error) {
	forms, err := read(text)
	if err != nil {
		return nil, err
	}
	if len(forms) == 0 || forms[0].String() != "(version 1)" {
		return nil, errors.New("(version 1) must come first")
	}
	p := &Profile{filtered: map[string][]rule{}, fallback: map[string]bool{"default": false}}
	// These are allowed until they are denied by name. The last two may be, so the model assumes the worst.
	for operation := range strings.FieldsSeq("process-info* file-map-executable iokit-get-properties nvram* system-privilege system-fcntl file-link file-clone") {
		p.fallback[operation] = true
	}
	return p, p.evaluate(forms[1:])
}

func (p *Profile) evaluate(forms []datum) (err error) {
	for _, form := range forms {
		switch head := form.head(); head {
		case "begin":
			err = p.evaluate(form.list[1:])
		case "allow", "deny":
			err = p.add(head == "allow", form.list[1:])
		default:
			err = fmt.Errorf("%s is not a rule", form)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Profile) add(allow bool, args []datum) error {
	var operations []string
	var written []datum
	for _, arg := range args {
		if arg.list != nil {
			written = append(written, arg)
		} else if _, known := parent(arg.text); !arg.quoted && (known || arg.text == "default") {
			operations = append(operations, arg.text)
		} else {
			return fmt.Errorf("%s is not an operation", arg)
		}
	}
	if len(operations) == 0 {
		return errors.New("a rule has no operation")
	}
	matches, err := anyOf(written, operations)
	for _, operation := range operations {
		if len(written) == 0 {
			p.fallback[operation] = allow
		} else {
			p.filtered[operation] = append(p.filtered[operation], rule{allow, matches})
		}
	}
	return err
}
