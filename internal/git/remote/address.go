package remote

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

const addressPrefix = "git::"

// MaxLength keeps a URL short enough to be read whole in a question.
const MaxLength = 512

// IsAddress reports whether a name in a policy or in settings is meant for [ParseAddress].
func IsAddress(name string) bool { return strings.HasPrefix(name, addressPrefix) }

// ParseAddress reads git::REPOSITORY//PATH?ref=REF, as Terraform spells it. With no PATH it means the top directory.
// Its errors do not repeat the address, which may contain a password.
func ParseAddress(address string) (File, error) {
	if len(address) > MaxLength {
		return File{}, fmt.Errorf("an address can have at most %d bytes", MaxLength)
	} else if !IsPlain(address) {
		return File{}, errors.New("an address cannot have a control character")
	}
	location, query, hasQuery := strings.Cut(strings.TrimPrefix(address, addressPrefix), "?")
	ref, hasRef := strings.CutPrefix(query, "ref=")
	start := schemeOf(location)
	repository, name, _ := strings.Cut(location[len(start):], "//")
	authority, _, _ := strings.Cut(repository, "/")
	user := authority[:max(strings.LastIndex(authority, "@"), 0)]
	switch {
	case !IsAddress(address) || start == "" || start == "git@" && !strings.Contains(authority, ":"):
		return File{}, errors.New("an address starts with git::https://, git::ssh://, git::file:// or git::git@HOST:PATH")
	case repository == "" || strings.HasSuffix(repository, "/") || strings.HasPrefix(repository, "-") || (authority == "") != (start == "file://"):
		return File{}, errors.New("write the repository, two slashes and a path, as in git::https://example.org/policies.git//base.hcl?ref=v1")
	case strings.Contains(user, ":"):
		return File{}, errors.New("an address cannot contain a password, which would go into the lock file; give it to git's credential helper")
	case hasQuery && (!hasRef || strings.Contains(ref, "&")) || strings.Contains(location, "#"):
		return File{}, errors.New("only ?ref= and a branch, tag or commit can follow the path")
	case strings.Contains(ref, "//"):
		return File{}, errors.New("the path comes before ?ref=")
	case hasQuery && (ref == "" || !IsRef(ref)):
		return File{}, errors.New("what follows ?ref= is no branch, tag or commit")
	}
	return File{Repository: start + repository, Ref: ref}.Beside(name)
}

func schemeOf(location string) string {
	for _, start := range []string{"https://", "ssh://", "file://", "git@"} {
		if strings.HasPrefix(location, start) {
			return start
		}
	}
	return ""
}

// IsRef reports whether git fetch would take text for one revision, and not for an option or a refspec.
func IsRef(text string) bool {
	return !strings.HasPrefix(text, "-") && !strings.HasPrefix(text, "+") && !strings.ContainsAny(text, ":*^~? ")
}

// IsPlain reports whether text is UTF-8 with no control character, so that a lock file keeps it as it is.
func IsPlain(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// Address returns the file in the one spelling that [ParseAddress] reads back.
func (r File) Address() string {
	address := addressPrefix + r.Repository + "//" + r.Path
	if r.Ref != "" {
		address += "?ref=" + r.Ref
	}
	return address
}

// WithoutRef returns an address without its ref, which is what its versions have in common. Any other name stays as it is.
func WithoutRef(name string) string {
	if IsAddress(name) {
		name, _, _ = strings.Cut(name, "?")
	}
	return name
}

// Beside returns what a relative path in the file means.
func (r File) Beside(name string) (File, error) {
	r.Path = path.Join(path.Dir(r.Path), name)
	if path.IsAbs(name) || r.Path == ".." || strings.HasPrefix(r.Path, "../") {
		return r, errors.New("the path leaves the repository")
	} else if !IsPlain(name) {
		return r, errors.New("the path has a control character")
	}
	return r, nil
}

// CheckNamedBy keeps a file that came over the network from naming a file:// repository. A nil other is the user's own file.
func (r File) CheckNamedBy(other *File) error {
	if isLocal := func(r File) bool { return strings.HasPrefix(r.Repository, "file:") }; other != nil && isLocal(r) && !isLocal(*other) {
		return errors.New("a file from another machine cannot require a repository on this one")
	}
	return nil
}

// Named returns what an address means, or a relative path in the file by. A nil file is the user's own, and gives only addresses.
func Named(name string, by *File) (File, error) {
	if by != nil && !IsAddress(name) {
		if strings.HasPrefix(name, "~/") {
			return File{}, errors.New("the path leaves the repository")
		}
		return by.Beside(name)
	}
	file, err := ParseAddress(name)
	if err != nil {
		return file, err
	}
	return file, file.CheckNamedBy(by)
}

// IsInRepository reports whether a name of a seccomp profile is for [Named]. A shared
// module may be given one of this machine, by a path that is absolute or in the home.
func IsInRepository(name string, by *File) bool {
	return IsAddress(name) || by != nil && !path.IsAbs(name) && !strings.HasPrefix(name, "~/")
}
