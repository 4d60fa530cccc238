package proxy

import (
	"fmt"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

// Outcome is what became of one attempt to connect.
type Outcome struct {
	// To has the host in its canonical form (lower case, punycode, no final dot), unless it is malformed.
	To policy.Connect
	// Request has a Method if one request to an endpoint was judged, and not the connection.
	Request policy.Request
	policy.Decision
	// Remedy is the lines of policy that would allow a refused attempt. It is empty if none would.
	Remedy remedy.Lines
	// Hint takes its place for a request, which needs a change inside an endpoint.
	Hint string
	// IsLookup is true if the attempt ended with a query for the name. To then has no port.
	IsLookup bool
}

// Subject is HOST:PORT, with the method and the path if a request was judged. For a lookup it is the name.
func (o Outcome) Subject() string {
	if o.IsLookup {
		return o.To.Host
	} else if o.Request.Method == "" {
		return o.To.String()
	}
	return fmt.Sprintf("%.40s %s%.500s", o.Request.Method, o.To, o.Request.Path)
}

// Refusal is the error for an attempt that the policy does not allow.
type Refusal struct{ Outcome }

func (r *Refusal) Error() string {
	if r.Request.Method != "" {
		return escape.Printable(fmt.Sprintf("refused the request %s: %s", r.Subject(), r.Reason))
	}
	return escape.Printable(fmt.Sprintf("refused a connection to %s: %s", r.Subject(), r.Reason))
}
