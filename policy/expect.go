package policy

import (
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Action is what a [Question] asks about.
type Action string

// The actions, as expect blocks and flags spell them.
const (
	Reading    Action = "read"
	Writing    Action = "write"
	Connecting Action = "connect"
	Requesting Action = "request"
	Calling    Action = "syscall"
)

// Actions returns every action.
func Actions() []Action { return []Action{Reading, Writing, Connecting, Requesting, Calling} }

// Question is a query as people write it.
type Question struct {
	Action Action
	// Subject is a path, HOST:PORT, a method and a URL, or a system call with any first arguments: "socket(AF_INET6)".
	Subject Path
}

// Expectation is one entry of an expect block.
type Expectation struct {
	Question
	Label string
	Can   bool
}

// Attribute returns the name of the list that holds the entry, such as cannot_read.
func (e Expectation) Attribute() string {
	return lists.Either(e.Can, "can_", "cannot_") + string(e.Action)
}

func (e Expectation) String() string {
	return e.Attribute() + " " + lists.Either(e.IsPath(), e.Subject.String(), e.Subject.Text)
}

// IsPath reports whether the subject is a path. That of a socket starts with "/", "." or "~".
func (q Question) IsPath() bool {
	if q.Action == Connecting {
		return strings.IndexAny(q.Subject.Text, "/.~") == 0
	}
	return q.Action != Calling && q.Action != Requesting
}

// Validate reports a subject that the action cannot have.
func (q Question) Validate() diag.List {
	var v validator
	switch {
	case q.IsPath():
		if v.path(q.Subject) && strings.Contains(q.Subject.Text, "*") {
			v.Add(diag.Errorf(q.Subject.At, "%q has a wildcard, and a question is about one path", q.Subject.Text).WithHint("name an example"))
		}
		v.unmarked(q.Subject)
	case q.Action == Connecting:
		_, problems := q.connect()
		v.Add(problems...)
	case q.Action == Requesting:
		if request, err := ParseRequest(q.Subject.Text); err != nil {
			v.Add(diag.Errorf(q.Subject.At, "%v", err).WithHint(`write "GET https://api.example.org/repos/a"`))
		} else if path, _, _ := strings.Cut(request.Path, "?"); strings.Contains(path, "*") {
			v.Add(diag.Errorf(q.Subject.At, "the path has a wildcard, and a question is about one request").WithHint("name an example"))
		}
	default:
		_, problems := q.syscall(0)
		v.Add(problems...)
	}
	return v.List
}

func (q Question) connect() (Connect, diag.List) {
	connection, err := ParseConnect(q.Subject.Text)
	if err != nil {
		return connection, diag.List{diag.Errorf(q.Subject.At, "%v", err).WithHint(`write "example.org:443", "[::1]:80", or "./app.sock" for a socket`)}
	}
	return connection, nil
}

func (q Question) syscall(arch syscalls.Arch) (Syscall, diag.List) {
	name, rest, opened := strings.Cut(q.Subject.Text, "(")
	call := Syscall{Name: name}
	problems := systable.CheckCall(name, q.Subject.At)
	list, closed := strings.CutSuffix(rest, ")")
	if opened != closed || strings.Count(list, ",") >= syscalls.MaxArgs {
		return call, append(problems, diag.Errorf(q.Subject.At, "%q is not a call with up to %d arguments", q.Subject.Text, syscalls.MaxArgs).
			WithHint(`write "socket" or "socket(AF_INET6, SOCK_STREAM)"`))
	}
	if list == "" {
		return call, problems
	}
	for word := range strings.SplitSeq(list, ",") {
		value, err := systable.Number(sysrule.Value(word), arch)
		if err != nil {
			problems.Add(diag.Errorf(q.Subject.At, "%v", err))
		}
		call.Args = append(call.Args, value)
	}
	return call, problems
}

// Judgement is the decision on a [Question].
type Judgement struct {
	Decision
	// Names are the paths that could lead the command to the file, the one that was asked about first.
	Names []string
}

// Answer decides a question about the host. A file counts as reached if it is under
// any name that a grant gives it, and private scratch space at its path does not count.
func (r *Resolved) Answer(q Question) (Judgement, diag.List) {
	if problems := q.Validate(); len(problems) > 0 {
		return Judgement{}, problems
	}
	switch {
	case q.IsPath():
		return r.answerForFile(q)
	case q.Action == Connecting:
		query, _ := q.connect()
		return Judgement{Decision: r.Decide(query)}, nil
	case q.Action == Requesting:
		request, _ := ParseRequest(q.Subject.Text)
		return r.answerForRequest(request), nil
	}
	arch, _ := syscalls.ArchNamed(string(r.Host.Arch))
	query, problems := q.syscall(arch)
	return Judgement{Decision: r.Decide(query)}, problems
}

func (r *Resolved) answerForFile(q Question) (Judgement, diag.List) {
	splitter := resolver{Resolved: r}
	start, rest, ok := splitter.split(q.Subject)
	if !ok {
		return Judgement{}, splitter.diags
	}
	path := "/" + strings.Join(append(start, rest...), "/")
	answer := Judgement{Names: lists.DistinctBy(append([]string{path}, r.Names(r.Locator()(path))...), r.Fold)}
	for i, name := range answer.Names {
		d := r.Decide(map[Action]Query{Reading: Read(name), Writing: Write(name), Connecting: Dial(name)}[q.Action])
		if d.Private {
			d.Verdict, d.Reason = Deny, d.Reason+", so the host's file is out of reach"
		}
		if i > 0 {
			d.Reason = "it is also " + name + ", and " + d.Reason
		}
		if i == 0 || d.Verdict > answer.Verdict {
			answer.Decision = d
		}
		// A protection that applies only through a link is about this path, and not about the file.
		if view := r.Follow(path); i == 0 && d.Verdict == Deny && view.Rule != nil && view.Access < r.Look(view.Path).Access {
			answer.Names, answer.Reason = answer.Names[:1], d.Reason+", which covers "+view.Path+" only through this link"
			break
		}
	}
	return answer, nil
}
