package seatbelt

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

type filter func(*Request) bool

// fold ignores case, as the default volume does.
func fold(text string) string { return strings.ToLower(text) }

// sameFile also ignores how accents are stored. A regex is not given that benefit.
func sameFile(text string) string { return norm.NFD.String(fold(text)) }

// suits returns how the operations that take a filter begin, or nothing if there is no such filter.
func suits(name string) []string {
	switch name {
	case "literal", "subpath", "regex", "vnode-type", "extension":
		return []string{"file", "process-exec", "network"}
	case "remote", "local", "control-name":
		return []string{"network"}
	case "global-name", "xpc-service-name-prefix":
		return []string{"mach"}
	case "sysctl-name", "sysctl-name-prefix":
		return []string{"sysctl"}
	case "ipc-posix-name-prefix":
		return []string{"ipc-posix"}
	case "target":
		return []string{"signal", "process-info"}
	case "socket-domain", "socket-protocol":
		return []string{"system-socket"}
	case "ioctl-command":
		return []string{"file-ioctl"}
	case "fcntl-command":
		return []string{"system-fcntl"}
	}
	return nil
}

func compileAll(forms []datum, operations []string) (filters []filter, err error) {
	for _, form := range forms {
		compiled, err := compile(form, operations)
		if err != nil {
			return nil, err
		}
		filters = append(filters, compiled)
	}
	return filters, nil
}

func anyOf(forms []datum, operations []string) (filter, error) {
	filters, err := compileAll(forms, operations)
	return func(r *Request) bool { return slices.ContainsFunc(filters, func(f filter) bool { return f(r) }) }, err
}

func compile(form datum, operations []string) (filter, error) {
	if len(form.list) < 2 {
		return nil, fmt.Errorf("%s is not a filter with an argument", form)
	}
	name, args := form.head(), form.list[1:]
	switch {
	case name == "require-any":
		return anyOf(args, operations)
	case name == "require-all":
		filters, err := compileAll(args, operations)
		return func(r *Request) bool { return !slices.ContainsFunc(filters, func(f filter) bool { return !f(r) }) }, err
	case name == "require-not" && len(args) == 1:
		inner, err := compile(args[0], operations)
		return func(r *Request) bool { return !inner(r) }, err
	}
	for _, operation := range operations {
		if !slices.ContainsFunc(suits(name), func(start string) bool { return strings.HasPrefix(operation, start) }) {
			return nil, fmt.Errorf("%s does not suit %s", form, operation)
		}
	}

	text := args[0].text
	switch name {
	case "literal", "subpath":
		return pathFilter(text, name == "subpath"), nil
	case "regex":
		return regexFilter(text)
	case "vnode-type":
		return func(r *Request) bool { return r.Vnode == text }, nil
	case "global-name", "sysctl-name":
		return func(r *Request) bool { return r.Name == text }, nil
	case "sysctl-name-prefix", "ipc-posix-name-prefix":
		return func(r *Request) bool { return strings.HasPrefix(r.Name, text) }, nil
	case "remote", "local":
		return addressFilter(name == "remote", text, args[len(args)-1].text)
	}
	return func(r *Request) bool {
		return slices.ContainsFunc(args, func(arg datum) bool { return slices.Contains(r.Facts, name+" "+arg.text) })
	}, nil
}

// pathFilter takes its text as it stands, so a path that is not clean matches nothing.
func pathFilter(text string, below bool) filter {
	clean, text := path.IsAbs(text) && path.Clean(text) == text, sameFile(text)
	dir := strings.TrimSuffix(text, "/") + "/"
	return func(r *Request) bool {
		name := norm.NFD.String(r.Path)
		return clean && (name == text || below && strings.HasPrefix(name, dir))
	}
}

func regexFilter(text string) (filter, error) {
	plain := regexp.MustCompile(`\\[\\.^$|?*+()\[\]{}]`).ReplaceAllString(text, "x")
	if strings.Contains(plain, "(?") || strings.ContainsAny(plain, `\{`) {
		return nil, fmt.Errorf("the regex %q uses syntax that Seatbelt is not known to have", text)
	}
	compiled, err := regexp.Compile(fold(text))
	return func(r *Request) bool { return r.Path != "" && compiled.MatchString(r.Path) }, err
}

func addressFilter(remote bool, protocol, address string) (filter, error) {
	host, port, _ := strings.Cut(address, ":")
	if host != "*" && host != "localhost" || port == "" || port == "0" {
		return nil, fmt.Errorf("%q is not * or localhost with a port", address)
	}
	return func(r *Request) bool {
		end := r.Local
		if remote {
			end = r.Remote
		}
		itsHost, itsPort, _ := strings.Cut(end, ":")
		// A socket that is not yet bound matches every filter on its local end.
		return r.Protocol != "" && (protocol == "ip" || protocol == r.Protocol) &&
			(!remote && end == "" || (host == "*" || host == itsHost) && (port == "*" || port == itsPort))
	}, nil
}
