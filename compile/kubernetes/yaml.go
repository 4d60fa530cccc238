package kubernetes

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/cordonc/cordonc/diag"
)

// text is a string that a user had a part in. It is never written bare: Kubernetes reads YAML 1.1, where words such as "on" and "=" mean other things.
type text string

// MarshalYAML writes ordinary lines as a block, and all else in quotes.
func (t text) MarshalYAML() (any, error) {
	s := string(t)
	if !utf8.ValidString(s) {
		return nil, fmt.Errorf("YAML cannot contain %q, which is not UTF-8", s)
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s, Style: yaml.DoubleQuotedStyle}
	if strings.HasSuffix(s, "\n") && strings.TrimSpace(s)+"\n" == s && !strings.ContainsFunc(s, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		node.Style = yaml.LiteralStyle
	}
	return node, nil
}

// encode writes objects as the documents of one file, under a comment.
func encode(comment string, problems diag.List, objects ...any) ([]byte, diag.List) {
	out := bytes.NewBufferString("# " + strings.ReplaceAll(comment, "\n", "\n# ") + "\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	for _, object := range objects {
		if err := encoder.Encode(object); err != nil {
			return nil, append(problems, diag.Errorf(diag.Range{}, "%v", err))
		}
	}
	return out.Bytes(), problems
}

// flatten writes each setting after the keys that lead to it. An element of a list is one line, unless it is the container.
func flatten(problems diag.List, settings any) ([]byte, diag.List) {
	var out bytes.Buffer
	var write func(key string, node *yaml.Node)
	write = func(key string, node *yaml.Node) {
		switch {
		case key == "pod.containers":
			write("container", node.Content[0])
		case node.Kind == yaml.MappingNode:
			for i := 0; i < len(node.Content); i += 2 {
				write(strings.TrimPrefix(key+"."+node.Content[i].Value, "."), node.Content[i+1])
			}
		case node.Kind == yaml.SequenceNode:
			for _, element := range node.Content {
				fmt.Fprintf(&out, "%s: %s\n", key, oneLine(element))
			}
		default:
			fmt.Fprintf(&out, "%s: %s\n", key, oneLine(node))
		}
	}
	var top yaml.Node
	if err := top.Encode(settings); err != nil {
		return nil, append(problems, diag.Errorf(diag.Range{}, "%v", err))
	}
	write("", &top)
	return out.Bytes(), problems
}

func oneLine(node *yaml.Node) []byte {
	// A node that the library has made can be written.
	line, _ := yaml.Marshal(&yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{node}})
	return line[len("[") : len(line)-len("]\n")]
}
