package serve

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/guard"
	"github.com/cordonc/cordonc/run"
)

const maxBody = 1 << 20

// Bot is a script that answers HTTP requests, in a guard of its own.
type Bot struct {
	Guard  *guard.Guard
	Script guard.Script
	// Handler is the function that is called with each request.
	Handler string
	// AtomKeys is as in [guard.Request].
	AtomKeys bool
}

// Bots sends /NAME/REST to the bot of that name, as /REST. The names are those of [BotNames].
type Bots struct {
	ByName map[string]Bot
	// Output gets what the bots print, and Report why one failed. Both are called concurrently.
	Output io.Writer
	Report func(diag.List)
}

type botRequest struct {
	Method  string            `json:"method"`
	Path    string            `json:"path"`
	Query   map[string]string `json:"query"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
}

type botResponse struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body"`
}

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(host string) bool {
	if bare, _, err := net.SplitHostPort(host); err == nil {
		host = bare
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return host == "localhost" || err == nil && address.IsLoopback()
}

// route splits a URL's path after the name of a bot. The name is empty if there is none.
func (b Bots) route(path string) (name, rest string) {
	for name := range b.ByName {
		if rest, found := strings.CutPrefix(path, "/"+name); found && (rest == "" || rest[0] == '/') {
			return name, strings.TrimPrefix(rest, "/")
		}
	}
	return "", ""
}

func (b Bots) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, rest := b.route(r.URL.Path)
	bot, known := b.ByName[name]
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	switch {
	case !IsLoopback(r.Host):
		// A web page can point a name of its own at the loopback.
		http.Error(w, "the Host must be localhost or a loopback address", http.StatusMisdirectedRequest)
		return
	case !known:
		http.Error(w, "there is no such bot", http.StatusNotFound)
		return
	case err != nil:
		http.Error(w, "the body is cut short, or larger than the limit of 1 MiB", http.StatusRequestEntityTooLarge)
		return
	}
	request := botRequest{Method: r.Method, Path: "/" + rest, Query: map[string]string{}, Headers: map[string]string{}, Body: string(body)}
	for key, values := range r.URL.Query() {
		request.Query[key] = values[0]
	}
	// A browser sends the cookies of every other server on this host, whatever its port.
	r.Header.Del("Cookie")
	for key, values := range r.Header {
		request.Headers[strings.ToLower(key)] = strings.Join(values, ", ")
	}
	args, _ := json.Marshal([]botRequest{request})
	result, err := bot.Guard.Eval(guard.Request{Script: bot.Script, Call: bot.Handler, Args: args, AtomKeys: bot.AtomKeys, Stdout: b.Output, Stderr: b.Output})
	status := http.StatusInternalServerError
	if result.Failure != nil {
		if err = (diag.List{result.Failure.Diagnostic}); result.Failure.Status == run.StatusWallTime {
			status = http.StatusGatewayTimeout
		}
	} else if err == nil {
		if err = respond(w, result.Value); err != nil {
			err = fmt.Errorf("the bot %s gave a bad response: %w", name, err)
		}
	}
	if err != nil {
		b.Report(run.Explain(err))
		http.Error(w, "the bot failed", status)
	}
}

// respond takes an object with a numeric status or a body as a response, and any other value as its body.
func respond(w http.ResponseWriter, value json.RawMessage) error {
	response := botResponse{Body: value}
	var shape struct{ Status, Body json.RawMessage }
	if json.Unmarshal(value, &shape) == nil && (shape.Body != nil || json.Unmarshal(shape.Status, new(int)) == nil) {
		if response = (botResponse{}); json.Unmarshal(value, &response) != nil {
			return errors.New("status must be a number, and headers an object of strings")
		}
	}
	status := cmp.Or(response.Status, http.StatusOK)
	if status < http.StatusOK || status > 599 {
		return fmt.Errorf("%d is not a status", status)
	}
	header, body := w.Header(), string(response.Body)
	header.Set("Content-Type", "application/json")
	if body == "" || body == "null" || body[0] == '"' {
		header.Set("Content-Type", "text/plain; charset=utf-8")
		body = ""
		_ = json.Unmarshal(response.Body, &body)
	}
	// The bots share an origin, so none may set what a browser applies to all of it.
	allowed := []string{"Cache-Control", "Content-Disposition", "Content-Language", "Content-Type", "Etag", "Last-Modified", "Location", "Retry-After"}
	for name, text := range response.Headers {
		if name = http.CanonicalHeaderKey(name); slices.Contains(allowed, name) || strings.HasPrefix(name, "X-") {
			header.Set(name, text)
		}
	}
	header.Set("Content-Security-Policy", "sandbox allow-forms")
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
	return nil
}
