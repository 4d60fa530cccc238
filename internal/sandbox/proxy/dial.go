package proxy

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

const (
	dialTimeout = 30 * time.Second
	// nextAddressDelay is how long one address has before the next is tried beside it, as in RFC 8305.
	nextAddressDelay = 250 * time.Millisecond
)

// Dialer connects to what a policy allows. Only Policy is required. It is safe
// for concurrent use, and calls its functions from many goroutines.
type Dialer struct {
	// Policy also gives the caller's own proxy, through https_proxy and the like in Host.Env.
	Policy *policy.Resolved
	// Ask is called in place of refusing a host that no deny matches. It may block until ctx is done.
	// The addresses of a name that it approves are judged like those of any allowed name.
	Ask func(ctx context.Context, to policy.Connect) bool
	// Observe is told of each connection or plain HTTP request that is allowed, and of each refusal.
	Observe func(Outcome)
	// Inspector takes over whatever goes to an endpoint. Without one, that is refused.
	Inspector *Inspector
	// Resolver knows the names of the addresses that it gave out, for clients that look a name up before they ask a proxy.
	Resolver *Resolver
	// ObserveAddress is told of each address that a name turns out to have, and may be reached at.
	ObserveAddress func(to policy.Connect, address netip.AddrPort)

	// Lookup and Dial stand in for the machine's resolver and network.
	Lookup func(ctx context.Context, name string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, address netip.AddrPort) (net.Conn, error)

	// inspects is true for an Inspector's own dialer.
	inspects bool
}

// mostAsked bounds the hosts that are asked about, since each answer is remembered.
const mostAsked = 10_000

// LimitQuestions returns an Ask that refuses new hosts once very many have been asked about. It is nil if ask is.
func LimitQuestions(ask func(context.Context, policy.Connect) bool) func(context.Context, policy.Connect) bool {
	if ask == nil {
		return nil
	}
	var mu sync.Mutex
	asked := map[policy.Connect]bool{}
	return func(ctx context.Context, to policy.Connect) bool {
		mu.Lock()
		if len(asked) < mostAsked {
			asked[to] = true
		}
		known := asked[to]
		mu.Unlock()
		return known && ask(ctx, to)
	}
}

// DialContext is like [net.Dialer.DialContext], for TCP. The error is a [*Refusal] if the policy is the cause.
func (d *Dialer) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	to, err := parseAuthority(address)
	if err != nil {
		return nil, err
	}
	return d.Connect(ctx, to)
}

// Connect opens a connection. The error is a [*Refusal] if the policy is the cause.
// One to an endpoint is of use only to a [Server].
func (d *Dialer) Connect(ctx context.Context, to policy.Connect) (net.Conn, error) {
	if address, err := netip.ParseAddr(to.Host); err == nil && d.Resolver != nil {
		to.Host = d.Resolver.hostAt(address.Unmap())
	}
	if d.Inspector.covers(to) {
		return d.Inspector.connect(ctx, to)
	}
	a, err := d.admit(ctx, to)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	upstream, err := d.upstreamFor("https", a.To)
	if err != nil {
		return nil, err
	} else if upstream != nil {
		return d.connectThrough(ctx, upstream, a)
	}
	addresses, err := d.addresses(ctx, a)
	if err != nil {
		return nil, err
	}
	d.observe(a.Outcome)
	return d.dialFirst(ctx, addresses)
}

// admitted is a host that is allowed, or was approved.
type admitted struct {
	Outcome
	pattern hostmatch.Pattern
}

// admit checks a host, and asks about it if need be. It comes before any lookup, because a query for SECRET.example.org
// would itself carry data out.
func (d *Dialer) admit(ctx context.Context, to policy.Connect) (admitted, error) {
	pattern, err := to.Pattern()
	if err != nil {
		return admitted{}, d.refuse(Outcome{To: to, Decision: d.Policy.Decide(to)})
	}
	// The name is a substring of the request, all of which would stay in memory as long as an observer keeps the name.
	to.Host = strings.Clone(pattern.Hosts.String())
	outcome := Outcome{To: to, Decision: d.Policy.Decide(to)}
	switch {
	case !d.inspects && d.Policy.Network.Endpoint(to) != nil:
		// Every way out passes here, so a route that bypasses the Inspector fails closed.
		outcome.Decision = policy.Decision{Verdict: policy.Deny, Reason: "it is an endpoint, and its requests cannot be checked on this route"}
		return admitted{}, d.refuse(outcome)
	case outcome.Verdict == policy.Allow:
	case d.Policy.Network.Deny.DenyingAny(pattern) != nil:
		return admitted{}, d.refuse(outcome)
	case d.Ask != nil && d.Ask(ctx, to):
		outcome.Decision = policy.Decision{Verdict: policy.Allow, Reason: "it was approved"}
		// To approve app.localhost is also to approve its loopback address, which would otherwise need an entry.
		if pattern.IsLoopback() && pattern.Name != "" {
			pattern.Hosts = hostmatch.OneAddress(pattern.Addresses()[0])
		}
	default:
		outcome.Remedy = remedy.Connections(d.Policy, to)
		return admitted{}, d.refuse(outcome)
	}
	return admitted{outcome, pattern}, nil
}

// addresses returns those of the host's addresses that the policy allows. There is at least one.
func (d *Dialer) addresses(ctx context.Context, a admitted) (allowed []netip.AddrPort, err error) {
	found := a.pattern.Addresses()
	if a.pattern.Name == "" {
		return []netip.AddrPort{netip.AddrPortFrom(found[0], a.To.Port)}, nil
	}
	if found == nil {
		if found, err = d.lookup(ctx, a.pattern.Name); err != nil {
			return nil, err
		}
	}
	allowed, refused := d.judge(a.To, found)
	if len(allowed) == 0 {
		return nil, d.refuse(refused[0])
	}
	return allowed, nil
}

func (d *Dialer) judge(to policy.Connect, found []netip.Addr) (allowed []netip.AddrPort, refused []Outcome) {
	for _, address := range found {
		hosts := hostmatch.OneAddress(address)
		target := netip.AddrPortFrom(hosts.Range.Addr(), to.Port)
		outcome := Outcome{To: to, Decision: d.Policy.Decide(to.At(target.Addr()))}
		if outcome.Verdict == policy.Allow {
			if allowed = append(allowed, target); d.ObserveAddress != nil {
				d.ObserveAddress(to, target)
			}
			continue
		}
		// No one should be told to open a cloud's metadata service.
		if !hostmatch.IsMetadata(target.Addr()) && d.Policy.Network.Deny.Denying(hostmatch.Pattern{Hosts: hosts, Port: to.Port}) == nil {
			outcome.Remedy = remedy.Lines{remedy.Address(to, target.Addr())}
		}
		refused = append(refused, outcome)
	}
	return allowed, refused
}

func (d *Dialer) lookup(ctx context.Context, name string) (found []netip.Addr, err error) {
	switch {
	case d.Lookup != nil:
		found, err = d.Lookup(ctx, name)
	case strings.Contains(name, "."):
		// The final dot keeps the search domains from making it another name.
		found, err = net.DefaultResolver.LookupNetIP(ctx, "ip", name+".")
	default:
		found, err = net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	}
	if err != nil || len(found) == 0 {
		// The resolver's own error would show the sandbox the machine's name servers.
		return nil, fmt.Errorf("cannot find an address for %s", name)
	}
	return found, nil
}

// dialFirst returns the first connection that any of the addresses gives, by staggered attempts ("Happy Eyeballs").
func (d *Dialer) dialFirst(ctx context.Context, addresses []netip.AddrPort) (net.Conn, error) {
	if len(addresses) == 1 {
		return d.dial(ctx, addresses[0])
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, lost := make(chan net.Conn), make(chan error, len(addresses))
	attempt := func(address netip.AddrPort) {
		conn, err := d.dial(ctx, address)
		if err != nil {
			lost <- err
			return
		}
		select {
		case won <- conn:
		case <-ctx.Done():
			_ = conn.Close()
			lost <- ctx.Err()
		}
	}
	var firstErr error
	for started, failed := 0, 0; failed < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go attempt(addresses[started])
			started, next = started+1, time.After(nextAddressDelay)
		}
		select {
		case conn := <-won:
			return conn, nil
		case err := <-lost:
			failed, firstErr = failed+1, cmp.Or(firstErr, err)
		case <-next:
		}
	}
	return nil, firstErr
}

func (d *Dialer) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if d.Dial != nil {
		return d.Dial(ctx, address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}

func (d *Dialer) observe(outcome Outcome) {
	if d.Observe != nil {
		d.Observe(outcome)
	}
}

func (d *Dialer) refuse(outcome Outcome) error {
	d.observe(outcome)
	return &Refusal{outcome}
}
