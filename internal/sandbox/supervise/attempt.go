package supervise

import (
	"net/netip"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/remedy"
)

// Op is what an [Attempt] tries.
type Op uint8

// The operations.
const (
	// Probe only looks at a name, as stat does.
	Probe Op = iota + 1
	Read
	Execute
	// Write changes a file. Create does too, and makes the file if there is none.
	Write
	Create
	// Add makes a name that must be new, and Remove takes one away. A rename is Remove and Replace.
	Add
	Remove
	Replace
	// Bind makes a Unix socket at Path, and Dial connects to one.
	Bind
	Dial
	// Connect is a TCP connection to Address, with no proxy in between.
	Connect
	// Serve binds a TCP socket to Address, whose port the command chose.
	Serve
	// Proxy is a connection to Host through the proxy or the gateway. It is told again with each Address that a name has.
	Proxy
	// Request is one that an endpoint refused for a Reason. Host has its method and path too, if it got that far.
	Request
	// Call is a Syscall that the policy refuses.
	Call
	// Nest is a refused Syscall with which a program makes a sandbox of its own.
	Nest
)

// Attempt is something that the command is about to try. Its arguments can still
// change, so it is good for a report and never for a decision.
type Attempt struct {
	Op Op
	// Process makes the attempt. It is zero if that is not known.
	Process int
	// Path is absolute in the command's view, and may lead through links.
	Path string
	// From is the old name, for the Add of a hard link and the Replace of a rename.
	From string
	// Follows is false if a link at the end of Path is itself the subject.
	Follows bool
	// Found is true if the sandbox has the file, and DirFound if it has its directory.
	Found, DirFound bool

	Address netip.AddrPort
	// Host is HOST:PORT, or only a name if the attempt ended with its lookup.
	Host    string
	Syscall string
	// By is the entry that refuses Syscall, if any does.
	By diag.Range
	// Refused is true if the outcome is already known to be a refusal, and Remedy is then the line that would allow it, if known.
	Refused bool
	Remedy  remedy.Line
	// Reason is for a Proxy or a Request, and Hint for a Request.
	Reason, Hint string
}
