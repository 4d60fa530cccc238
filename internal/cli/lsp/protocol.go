package lsp

import (
	"net/url"
	"path/filepath"
	"strings"
)

// The parts of the Language Server Protocol 3.17 that the server uses.

type documentURI string

func uriOf(path string) documentURI {
	return documentURI((&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String())
}

// path returns "" for anything but a file of this machine.
func (uri documentURI) path() string {
	parsed, err := url.Parse(string(uri))
	if err != nil || parsed.Scheme != "file" || parsed.Host != "" && parsed.Host != "localhost" || !strings.HasPrefix(parsed.Path, "/") {
		return ""
	}
	if onDrive := filepath.FromSlash(parsed.Path[1:]); filepath.VolumeName(onDrive) != "" {
		return onDrive
	}
	return filepath.Clean(parsed.Path)
}

// position counts from 0, and characters in UTF-16, which every editor must support.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type textRange struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   documentURI `json:"uri"`
	Range textRange   `json:"range"`
}

type textEdit struct {
	Range   textRange `json:"range"`
	NewText string    `json:"newText"`
}

// documentParams has the parameters of every method that is about one document.
type documentParams struct {
	TextDocument struct {
		URI     documentURI `json:"uri"`
		Version int         `json:"version"`
		Text    string      `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Range *textRange `json:"range"`
		Text  string     `json:"text"`
	} `json:"contentChanges"`
	Position position  `json:"position"`
	Range    textRange `json:"range"`
	Context  struct {
		Only        []string    `json:"only"`
		TriggerKind triggerKind `json:"triggerKind"`
	} `json:"context"`
}

type triggerKind int

// automatic is a request that the editor makes on its own, as at each move of the cursor.
const automatic triggerKind = 2

type severity int

const (
	severityError severity = iota + 1
	severityWarning
	severityInformation
)

type diagnostic struct {
	Range    textRange     `json:"range"`
	Severity severity      `json:"severity"`
	Code     string        `json:"code,omitempty"`
	Source   string        `json:"source"`
	Message  string        `json:"message"`
	Related  []relatedInfo `json:"relatedInformation,omitempty"`
}

type relatedInfo struct {
	Location location `json:"location"`
	Message  string   `json:"message"`
}

type publishParams struct {
	URI         documentURI  `json:"uri"`
	Version     int          `json:"version"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type markup struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

func markdown(text string) markup { return markup{"markdown", text} }

type hover struct {
	Contents markup    `json:"contents"`
	Range    textRange `json:"range"`
}

type completionKind int

const (
	functionItem completionKind = 3
	variableItem completionKind = 6
	moduleItem   completionKind = 9
	propertyItem completionKind = 10
	valueItem    completionKind = 12
	structItem   completionKind = 22
)

type completionItem struct {
	Label         string         `json:"label"`
	Kind          completionKind `json:"kind"`
	Documentation markup         `json:"documentation,omitzero"`
	TextEdit      textEdit       `json:"textEdit"`
}

const quickFix = "quickfix"

type codeAction struct {
	Title       string       `json:"title"`
	Kind        string       `json:"kind"`
	Diagnostics []diagnostic `json:"diagnostics,omitempty"`
	IsPreferred bool         `json:"isPreferred,omitempty"`
	Edit        struct {
		Changes map[documentURI][]textEdit `json:"changes"`
	} `json:"edit"`
}

// capabilities asks for edits as changes to ranges.
const capabilities = `{
	"positionEncoding": "utf-16",
	"textDocumentSync": {"openClose": true, "change": 2, "save": true},
	"completionProvider": {"triggerCharacters": ["\"", ".", "@", ":"]},
	"hoverProvider": true,
	"definitionProvider": true,
	"documentFormattingProvider": true,
	"codeActionProvider": {"codeActionKinds": ["quickfix"]}
}`
