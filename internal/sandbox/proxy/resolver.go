package proxy

import (
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

const (
	// DNSPort is where clients send their queries.
	DNSPort = 53
	// maxQuery is the most that a client sends without having asked what a server takes.
	maxQuery = 512
	// standInTTL is in seconds. A name keeps its address for the whole run.
	standInTTL = 3600
)

// standInRange is reserved for benchmarks (RFC 2544), so it has no host on the internet.
var standInRange = netip.PrefixFrom(netip.AddrFrom4([4]byte{198, 19, 0, 0}), 16)

// Resolver answers a sandbox's DNS queries, and looks nothing up. It gives each name
// that can be allowed an address that stands for it, and says that no other name exists.
type Resolver struct {
	Dialer *Dialer
	// Hostname is the machine's. Programs look it up for no connection, so that counts as no attempt.
	Hostname string

	mutex     sync.Mutex
	addresses map[string]netip.Addr
	names     map[netip.Addr]string
	last      netip.Addr
}

// DecideName returns the most permissive decision for a host on any port: Allow, then Ask, then Deny.
func DecideName(r *policy.Resolved, name hostmatch.Hosts) (most policy.Decision) {
	rules := &r.Network
	var loopbackPorts []uint16
	for _, port := range rules.LoopbackPorts {
		loopbackPorts = append(loopbackPorts, port.Number)
	}
	for i, port := range (hostmatch.Lists{&rules.Allow, &rules.Deny, &rules.Endpoints}).Ports(name, loopbackPorts) {
		decision := r.Decide(policy.Connect{Host: name.String(), Port: port})
		// For app.localhost, Decide also checks the loopback address. As for any other name, that has to wait until it is dialled.
		if decision.Verdict != policy.Allow && name.IsLoopback() {
			decision = r.DecideWithoutEndpoints(hostmatch.Pattern{Hosts: name, Port: port})
		}
		switch {
		case decision.Verdict == policy.Allow:
			return decision
		case i == 0, decision.Verdict == policy.Ask:
			most = decision
		}
	}
	return most
}

// Serve answers the queries that come to a socket, until it is closed.
func (r *Resolver) Serve(conn net.PacketConn) {
	for query := make([]byte, maxQuery); ; {
		n, from, err := conn.ReadFrom(query)
		if err != nil {
			return
		}
		if answer := r.answer(query[:n]); answer != nil {
			_, _ = conn.WriteTo(answer, from) // The client asks again.
		}
	}
}

// ServeClient answers the queries of one client, whose socket keeps messages apart, until that closes it.
func (r *Resolver) ServeClient(conn io.ReadWriter) {
	for query := make([]byte, maxQuery); ; {
		n, err := conn.Read(query)
		if err != nil {
			return
		}
		if answer := r.answer(query[:n]); answer != nil {
			_, _ = conn.Write(answer)
		}
	}
}

// answer returns the response to a DNS message, or nil if that is no query.
func (r *Resolver) answer(query []byte) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	response := dnsmessage.Message{Header: dnsmessage.Header{
		ID: header.ID, OpCode: header.OpCode, Response: true, Authoritative: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
	}}
	switch questions, err := parser.AllQuestions(); {
	case header.OpCode != 0:
		response.RCode = dnsmessage.RCodeNotImplemented
	case err != nil || len(questions) != 1:
		response.RCode = dnsmessage.RCodeFormatError
	default:
		response.Questions = questions
		response.Answers, response.RCode = r.resolve(questions[0])
	}
	packed, _ := response.Pack() // which is nil for a name that cannot be written
	return packed
}

func (r *Resolver) resolve(q dnsmessage.Question) ([]dnsmessage.Resource, dnsmessage.RCode) {
	name, err := hostmatch.ParseHost(q.Name.String())
	if err != nil || name.Name == "" || q.Class != dnsmessage.ClassINET {
		return nil, dnsmessage.RCodeNameError
	}
	if !name.IsLocalhost() && !r.admits(name, q.Type) {
		return nil, dnsmessage.RCodeNameError
	}
	if q.Type != dnsmessage.TypeA {
		// This is NODATA. NXDOMAIN for AAAA would tell a client that the name has no IPv4 address either.
		return nil, dnsmessage.RCodeSuccess
	}
	address := r.standIn(name)
	if !address.IsValid() {
		r.Dialer.observe(Outcome{
			To: policy.Connect{Host: name.Name}, IsLookup: true,
			Decision: policy.Decision{Verdict: policy.Deny, Reason: "the run has looked up 65,535 names, and has no address left for another"},
		})
		return nil, dnsmessage.RCodeServerFailure
	}
	return []dnsmessage.Resource{{
		Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class, TTL: standInTTL}, Body: &dnsmessage.AResource{A: address.As4()},
	}}, dnsmessage.RCodeSuccess
}

// admits reports whether a name can be allowed. If not, a query for its address counts as a refused attempt.
func (r *Resolver) admits(name hostmatch.Hosts, kind dnsmessage.Type) bool {
	d := r.Dialer
	outcome := Outcome{To: policy.Connect{Host: name.Name}, Decision: DecideName(d.Policy, name), IsLookup: true}
	switch {
	case outcome.Verdict == policy.Allow:
		return true
	case strings.EqualFold(name.Name, r.Hostname):
		return false
	case d.Policy.Network.Deny.Denying(hostmatch.Pattern{Hosts: name}) != nil:
	case d.Ask != nil:
		return true // The question waits for the connection, which has a port.
	default:
		outcome.Remedy = remedy.Lines{remedy.Host(name.Name)}
	}
	if kind == dnsmessage.TypeA || kind == dnsmessage.TypeAAAA {
		d.observe(outcome)
	}
	return false
}

// standIn returns the name's address, which is not valid if none is left.
func (r *Resolver) standIn(name hostmatch.Hosts) netip.Addr {
	if name.IsLocalhost() {
		return name.Addresses()[0]
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.names == nil {
		r.addresses, r.names, r.last = map[string]netip.Addr{}, map[netip.Addr]string{}, standInRange.Addr()
	}
	if next := r.last.Next(); !r.addresses[name.Name].IsValid() && standInRange.Contains(next) {
		r.addresses[name.Name], r.names[next], r.last = next, name.Name, next
	}
	return r.addresses[name.Name]
}

// hostAt returns the name that an address stands for, or else the address.
func (r *Resolver) hostAt(address netip.Addr) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if name, standsIn := r.names[address]; standsIn {
		return name
	}
	return address.String()
}
