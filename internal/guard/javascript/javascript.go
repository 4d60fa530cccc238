// Package javascript is the guard for JavaScript. Its worker is this program,
// started again inside the sandbox, where package engine runs scripts on goja.
//
// This half stays outside. It counts rates, makes HTTP requests and hands over
// vendored files, and it checks each of them as if the worker had been taken over.
// The worker can change no file: a write helper, which runs no script, does so within the quota.
package javascript

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/guard"
	_ "github.com/cordonc/cordonc/internal/guard/javascript/engine" // It takes over the worker's process.
	"github.com/cordonc/cordonc/internal/guard/javascript/pin"
	"github.com/cordonc/cordonc/internal/guard/javascript/service"
	"github.com/cordonc/cordonc/internal/policy/jsmodule"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/policy"
)

// Language is the guard for JavaScript.
type Language struct {
	// Bot is the directory under the policy's root that the script gets in its place. It may be empty.
	Bot string
	// Argv follows the script's name in process.argv.
	Argv []string
}

// Name implements [guard.Language].
func (Language) Name() policy.Language { return policy.JavaScript }

// Complete makes the root writable.
func (l Language) Complete(p policy.Policy) policy.Policy { return enforce.WithScriptRoot(p, l.Bot) }

// Launch implements [guard.Language].
func (l Language) Launch(r *policy.Resolved) (guard.Launch, error) {
	code := r.Policy.Code.JavaScript
	dialer := proxy.Dialer{Policy: r}
	dialer.Inspector = proxy.NewInspector(dialer, nil)
	h := &host{policy: r, rates: newRates(code.Rates, time.Now), transport: proxy.NewTransport(&dialer)}
	setup := service.Setup{Quota: int64(code.Allowance()), Teaching: code.Teaching.On, Argv: l.Argv}
	setup.Modules = slices.DeleteFunc(jsmodule.All(), func(module string) bool { return !h.allows(module) })
	if root := code.Root(); root.Text != "" {
		setup.Root = r.Follow(root.String() + "/" + l.Bot).Path
		if l.Bot != "" {
			setup.Bots = r.Follow(root.String()).Path
		}
	}
	self, err := os.Executable()
	self = paths.Real(self)
	text, encodeErr := json.Marshal(setup)
	grant := policy.Grant{Kind: policy.ReadOnly, Origin: policy.FromPreset, Path: policy.Path{Text: self, At: diag.Label("cordonc eval", "the JavaScript worker")}}
	return guard.Launch{
		Command: []string{self, string(reexec.JavaScriptWorker)}, Grants: []policy.Grant{grant}, Setup: []string{string(text)},
		Serve: h.serve, ReadOnly: true, WriteHelper: setup.Root != "" && h.allows(jsmodule.FS),
	}, errors.Join(err, encodeErr)
}

// host serves one guard's workers, and outlasts them.
type host struct {
	policy    *policy.Resolved
	rates     *rates
	transport *proxy.Transport
}

func (h *host) allows(module string) bool {
	return h.policy.Decide(policy.Require(module)).Verdict == policy.Allow
}

func (h *host) serve(ctx context.Context, script guard.Script, name, argument string) (reply string, delegate bool) {
	var request service.HTTPRequest
	var wanted remote.File
	answer := service.Answer{Error: &service.Error{Code: "EINVAL", Message: "the request is malformed or not allowed"}}
	switch {
	case name == service.Files && h.allows(jsmodule.FS):
		if answer.Error = h.rates.take(jsmodule.FS); answer.Error == nil {
			return "", true
		}
	case name == service.Fetch && h.allows(jsmodule.Request) && json.Unmarshal([]byte(argument), &request) == nil:
		answer.Response, answer.Error = h.fetch(ctx, request)
	case name == service.Vendored && json.Unmarshal([]byte(argument), &wanted) == nil:
		answer = vendored(script, wanted)
	}
	text, _ := json.Marshal(answer) // Strings and numbers always encode.
	return string(text), false
}

func vendored(script guard.Script, wanted remote.File) service.Answer {
	if script.Path == "" {
		return service.Answer{Error: &service.Error{Message: "only a script in a file can require a git URL", Hint: "its lock file lies beside it"}}
	}
	found, text, err := pin.Read(filepath.Dir(script.Path), wanted)
	if err != nil {
		return service.Answer{Error: &service.Error{Message: err.Error(), Hint: "run: cordonc vendor " + script.Name}}
	}
	return service.Answer{Remote: found, Text: string(text)}
}
