package toolconfig

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/credential"
)

// element is a part of an XML file, without its comments.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []element  `xml:",any"`
}

// filterXML returns a filter that keeps the listed elements. Each is a path from below the root, whose
// names may have a "*". An element with a "key" attribute goes by that, as NuGet's settings do.
func filterXML(listed string) func(string) (string, error) {
	return func(text string) (string, error) {
		decoder := xml.NewDecoder(strings.NewReader(text))
		decoder.Entity = xml.HTMLEntity
		decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		var root element
		if err := decoder.Decode(&root); err != nil {
			return "", errNotXML // The decoder's error may quote a secret.
		}
		var wanted [][]string
		for name := range strings.FieldsSeq(listed) {
			wanted = append(wanted, strings.Split(name, "/"))
		}
		root.prune(wanted)
		if !root.removeLogins() {
			return "", errHasToken
		}
		kept, err := xml.MarshalIndent(root, "", "  ")
		return string(kept) + "\n", err
	}
}

// prune removes the children that lie on none of the wanted paths.
func (e *element) prune(wanted [][]string) {
	var kept []element
	for _, child := range e.Children {
		name := child.XMLName.Local
		if i := slices.IndexFunc(child.Attrs, func(a xml.Attr) bool { return a.Name.Local == "key" }); i >= 0 {
			name = child.Attrs[i].Value
		}
		var below [][]string
		for _, names := range wanted {
			if paths.MatchName(names[0], name) {
				below = append(below, names[1:])
			}
		}
		if len(below) == 0 {
			continue
		}
		if !slices.ContainsFunc(below, func(names []string) bool { return len(names) == 0 }) {
			child.prune(below)
		}
		kept = append(kept, child)
	}
	e.Children = kept
}

// removeLogins takes them out of every URL, and reports whether that leaves no credential.
// It also drops namespaces, which the encoder would garble and the tools do not need.
func (e *element) removeLogins() (clean bool) {
	e.XMLName.Space = ""
	e.Attrs = slices.DeleteFunc(e.Attrs, func(a xml.Attr) bool { return a.Name.Space != "" || a.Name.Local == "xmlns" })
	e.Text = credential.WithoutLogins(strings.TrimSpace(e.Text))
	clean = !e.isPassword() && !credential.InFile(e.Text)
	for i := range e.Attrs {
		e.Attrs[i].Value = credential.WithoutLogins(e.Attrs[i].Value)
		clean = clean && !credential.InFile(e.Attrs[i].Value)
	}
	for i := range e.Children {
		clean = clean && e.Children[i].removeLogins()
	}
	return clean
}

// isPassword reports whether the element is one in which Maven or NuGet keeps a password, wherever it stands.
func (e *element) isPassword() bool {
	names := func(name string) bool {
		return slices.Contains([]string{"password", "passphrase", "cleartextpassword"}, strings.ToLower(name))
	}
	return names(e.XMLName.Local) || slices.ContainsFunc(e.Attrs, func(a xml.Attr) bool { return a.Name.Local == "key" && names(a.Value) })
}
