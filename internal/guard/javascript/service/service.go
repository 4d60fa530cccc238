// Package service has the messages between the two halves of the JavaScript guard.
package service

import "github.com/cordonc/cordonc/internal/git/remote"

// Setup is what a worker starts from.
type Setup struct {
	Modules []string
	// Root is empty if there is none. Bots is the directory that contains it and those of the other bots, if it is a bot's.
	Root, Bots string
	Quota      int64
	Teaching   bool
	Argv       []string
}

// The services. Each takes and gives JSON.
const (
	// Files takes a [FileRequest]. Once it is counted, the write helper answers it.
	Files = "files"
	// Fetch takes an [HTTPRequest].
	Fetch = "fetch"
	// Vendored takes a [remote.File].
	Vendored = "vendored"
)

// Answer is what any service gives.
type Answer struct {
	Error *Error `json:"error,omitempty"`
	// Remote and Text are a vendored file.
	Remote   remote.File   `json:"remote,omitzero"`
	Text     string        `json:"text,omitempty"`
	Response *HTTPResponse `json:"response,omitempty"`
}

// Error becomes an Error in the script.
type Error struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// RetryAfter is in milliseconds.
	RetryAfter int64 `json:"retryAfter,omitempty"`
}

// FileRequest is one use of fs.
type FileRequest struct {
	Operation, Name, Data string
}

// HTTPRequest is one that a script makes.
type HTTPRequest struct {
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

// HTTPResponse is what comes back.
type HTTPResponse struct {
	StatusCode int               `json:"statusCode"`
	Headers    map[string]string `json:"headers"`
	Body       string            `json:"body"`
}
