package guard_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/guard"
	"github.com/cordonc/cordonc/internal/guard/elixir"
	"github.com/cordonc/cordonc/internal/guard/javascript"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/testenv"
)

var (
	inElixir     guard.Language = elixir.Language{}
	inJavaScript guard.Language = javascript.Language{}
)

// project is a directory with a policy in it, and a guard under that policy.
type project struct {
	*guard.Guard
	dir string
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	return name
}

// tryOpen takes files as names and texts in turn.
func tryOpen(t *testing.T, language guard.Language, policy string, files ...string) (project, error) {
	t.Helper()
	testenv.Tool(t, "bwrap")
	p := project{dir: testenv.Dir(t)}
	if language.Name() == inElixir.Name() {
		// An Elixir that is not the system's lies outside the baseline.
		if prefix := filepath.Dir(filepath.Dir(testenv.Tool(t, "elixir"))); prefix != "/usr" && prefix != "/" {
			policy += "\ngroup { read_only = [" + policyfile.Quote(prefix) + "] }"
		}
	}
	for i := 0; i < len(files); i += 2 {
		write(t, p.dir, files[i], files[i+1])
	}
	machine, err := host.Local()
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := cordonc.Load(cordonc.Source{Files: []string{write(t, p.dir, "policy.hcl", policy)}}, machine)
	if err != nil {
		t.Fatal(err)
	}
	if p.Guard, err = guard.Open(t.Context(), loaded, language, guard.Options{}); err == nil {
		t.Cleanup(p.Close)
	}
	return p, err
}

func open(t *testing.T, language guard.Language, policy string, files ...string) project {
	t.Helper()
	p, err := tryOpen(t, language, policy, files...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// outcome is a result, and what the script printed.
type outcome struct {
	guard.Result
	stdout string
}

// String is the value, or the cause and message.
func (o outcome) String() string {
	if o.Failure != nil {
		return string(o.Failure.Cause) + ": " + o.Failure.Message
	}
	return string(o.Value)
}

func (p project) request(t *testing.T, source string, request guard.Request) outcome {
	t.Helper()
	var stdout strings.Builder
	script, err := guard.NewScript("script", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	script.Path = request.Script.Path
	request.Script, request.Stdout = script, &stdout
	result, err := p.Eval(request)
	if err != nil {
		t.Fatal(err)
	}
	return outcome{result, stdout.String()}
}

func (p project) eval(t *testing.T, source string) outcome {
	t.Helper()
	return p.request(t, source, guard.Request{})
}

func (p project) call(t *testing.T, source, name, args string) outcome {
	t.Helper()
	return p.request(t, source, guard.Request{Call: name, Args: json.RawMessage(args)})
}

func (p project) session(t *testing.T, name, source string) outcome {
	t.Helper()
	return p.request(t, source, guard.Request{Session: name})
}

// expect takes a want that ends in "..." as a prefix.
func expect(t *testing.T, got outcome, want string) {
	t.Helper()
	if prefix, open := strings.CutSuffix(want, "..."); got.String() != want && (!open || !strings.HasPrefix(got.String(), prefix)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
