//go:build linux || darwin

package run

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/internal/sandbox/trust"
	"github.com/cordonc/cordonc/policy"
)

// network carries the connections that the policy allows, unless the command has the host's own network.
type network struct {
	// ask and observe are the Ask and Observe of a [proxy.Dialer], to be set before attach.
	// With either, there is a proxy even if the policy allows no host.
	ask     func(context.Context, policy.Connect) bool
	observe func(proxy.Outcome)
	// observeAddress is its ObserveAddress.
	observeAddress func(policy.Connect, netip.AddrPort)

	// authority vouches for the endpoints that use TLS, if there are any.
	authority *trust.Authority

	server *proxy.Server
	// proxyPort is on the loopback that the command sees. It is zero if there is no proxy.
	proxyPort uint16
	namespace namespace
	refusals  refusals[string]
}

// prepare comes before the policy is compiled, because it may add files to the sandbox.
func (n *network) prepare(s *session) (err error) {
	if err := checkCredentials(s.Policy).Err(); err != nil {
		return err
	}
	withholdSecrets(s)
	if n.authority, err = proxy.NewAuthority(s.Policy); err != nil {
		return setupError("", "cannot make a certificate authority for the endpoints: %v", err)
	} else if n.authority == nil {
		return provideTrust(s, nil)
	}
	return provideTrust(s, n.authority.Bundle())
}

func (n *network) attach(s *session) error {
	rules := &s.Policy.Network
	proxied := rules.Proxied() || n.ask != nil || n.observe != nil
	if rules.Shared() && !s.Trusted || !proxied && len(rules.LoopbackPorts)+len(rules.ListenPorts) == 0 {
		return nil
	}
	// A terminal is in the command's hands until it ends.
	n.refusals.warn, n.refusals.postpone, n.refusals.what = s.warn, s.job.relay != nil, "connections"
	dialer := &proxy.Dialer{Policy: s.Policy, Ask: proxy.LimitQuestions(n.ask), ObserveAddress: n.observeAddress, Observe: func(outcome proxy.Outcome) {
		if n.observe != nil {
			n.observe(outcome)
		} else if outcome.Verdict != policy.Allow {
			n.refusals.tell(outcome.Subject(), refusedHost(outcome, s.Policy.Form))
		}
	}}
	dialer.Inspector = proxy.NewInspector(*dialer, n.authority)
	n.server = proxy.NewServer()

	if s.backend.ownNetwork && !rules.Shared() {
		if err := n.bridge(s, dialer, proxied); err != nil {
			return err
		}
	} else if proxied {
		// The loopback is the host's, and the backend restricts the ports.
		listener, err := listen(net.ListenConfig{}, ipv4Loopback, 0)
		if err != nil {
			return setupError("", "cannot start the proxy: %v", err)
		}
		n.proxyPort = listener.Addr().(*net.TCPAddr).AddrPort().Port()
		n.connectGateway(s.Policy, dialer, false)
		n.server.Proxy(listener, dialer)
	}
	if proxied {
		setProxyEnv(s, n.proxyPort)
	}
	return nil
}

func (n *network) detach(s *session) error {
	if n.server != nil {
		n.namespace.settle(s)
		// A command that succeeds takes it that what it sent will arrive.
		if last := s.ending.last; last.Kind != inner.Ended || last.Number != 0 {
			n.server.Close()
		} else if undelivered := n.server.Drain(); undelivered > 0 {
			s.warn(diag.Warningf(diag.Range{}, "reset %d of the command's connections, whose peers had not received all that it sent", undelivered))
		}
		n.namespace.close()
	}
	return nil
}

func numbers(ports []policy.Port) []uint16 {
	return lists.Map(ports, func(port policy.Port) uint16 { return port.Number })
}

const ipv4Loopback, ipv6Loopback = "127.0.0.1", "::1"

func listen(config net.ListenConfig, address string, port uint16) (*net.TCPListener, error) {
	listener, err := config.Listen(context.Background(), "tcp", policy.Connect{Host: address, Port: port}.String())
	if err != nil {
		return nil, err
	}
	return listener.(*net.TCPListener), nil
}

// proxiesLocalhost reports whether the policy allows ports of the host's localhost that only the proxy
// can reach. On Linux a port that is named is forwarded, and clients need no proxy for it.
func proxiesLocalhost(r *policy.Resolved) bool {
	ports, all := r.Network.Allow.LocalhostPorts()
	return r.Network.AnyHost || all || len(ports) > 0 && r.Host.OS != host.Linux ||
		slices.ContainsFunc(r.Network.Endpoints.List, func(e *hostmatch.Rule) bool {
			return e.IsLoopback() && (!e.IsLocalhost() || r.Host.OS != host.Linux)
		})
}

// setProxyEnv names the proxy in the environment, in place of any that was passed from the caller.
// What the policy itself sets or unsets stays so.
func setProxyEnv(s *session, port uint16) {
	url := fmt.Sprintf("http://%s:%d", ipv4Loopback, port)
	java := fmt.Sprintf("-Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]d -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]d", ipv4Loopback, port)
	direct := "localhost," + ipv4Loopback + "," + ipv6Loopback
	if proxiesLocalhost(s.Policy) {
		direct, java = "", java+" -Dhttp.nonProxyHosts="
	}
	for _, variable := range []policy.EnvVar{
		{Name: "http_proxy", Value: url}, {Name: "HTTP_PROXY", Value: url},
		{Name: "https_proxy", Value: url}, {Name: "HTTPS_PROXY", Value: url},
		// Not socks5h: some clients refuse to start if they see it and lack an optional library.
		{Name: "all_proxy", Value: url}, {Name: "ALL_PROXY", Value: url},
		{Name: "no_proxy", Value: direct}, {Name: "NO_PROXY", Value: direct},
		{Name: "NODE_USE_ENV_PROXY", Value: "1"},
	} {
		if !setsEnv(s.Policy, variable.Name) {
			setEnv(s, variable.Name, variable.Value)
		}
	}
	addJavaOptions(s, java)
}

// refusedHost is the warning for a connection that the proxy has refused.
func refusedHost(outcome proxy.Outcome, form gapname.Form) diag.Diagnostic {
	warning := diag.Warningf(diag.Range{}, "%v", &proxy.Refusal{Outcome: outcome})
	if len(outcome.Remedy) > 0 {
		warning.Hint = "to allow it, add: " + outcome.Remedy.OrFlags(form)
	} else if outcome.Hint != "" {
		warning.Hint = outcome.Hint
	} else if len(outcome.By) > 0 {
		warning.At = outcome.By[0]
	}
	return warning
}
