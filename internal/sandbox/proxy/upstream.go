package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

// upstreamLookupTimeout is short because a network that needs a proxy often has no resolver that answers.
const upstreamLookupTimeout = 2 * time.Second

// upstreamFor returns the caller's own proxy for a host, or nil. A tunnel counts as https.
func (d *Dialer) upstreamFor(scheme string, to policy.Connect) (*url.URL, error) {
	variable := func(name string) string {
		return cmp.Or(d.Policy.Host.Env[name], d.Policy.Host.Env[strings.ToUpper(name)])
	}
	setting := cmp.Or(variable(scheme+"_proxy"), variable("all_proxy"))
	if setting == "" || strings.HasSuffix(to.Host, ".localhost") {
		return nil, nil
	}
	config := httpproxy.Config{HTTPProxy: setting, HTTPSProxy: setting, NoProxy: variable("no_proxy")}
	upstream, err := config.ProxyFunc()(&url.URL{Scheme: scheme, Host: to.String()})
	if err != nil || upstream != nil && defaultPort(upstream.Scheme) == "" {
		// The setting is not shown: it may contain a password.
		return nil, errors.New("the caller's own proxy is not an http, https or socks5 URL")
	}
	return upstream, nil
}

func defaultPort(scheme string) string {
	switch scheme {
	case "http":
		return "80"
	case "https":
		return "443"
	case "socks5", "socks5h":
		return "1080"
	}
	return ""
}

func authority(u *url.URL) string {
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort(u.Scheme)))
}

// upstreamTarget returns what to ask the caller's proxy for. Such proxies filter by name, so it is the name.
// But that proxy looks the name up again, so if deny_hosts has addresses, it gets an address that has been checked.
func (d *Dialer) upstreamTarget(ctx context.Context, a admitted) (string, error) {
	if a.pattern.Name == "" || d.deniesAddresses() {
		addresses, err := d.addresses(ctx, a)
		if err != nil {
			return "", err
		}
		d.observe(a.Outcome)
		return addresses[0].String(), nil
	}
	ctx, cancel := context.WithTimeout(ctx, upstreamLookupTimeout)
	defer cancel()
	found, _ := d.lookup(ctx, a.pattern.Name)
	if _, refused := d.judge(a.To, found); len(refused) > 0 {
		return "", d.refuse(refused[0])
	}
	d.observe(a.Outcome)
	return a.To.String(), nil
}

func (d *Dialer) deniesAddresses() bool {
	return slices.ContainsFunc(d.Policy.Network.Deny.List, func(rule *hostmatch.Rule) bool { return rule.Name == "" })
}

func (d *Dialer) connectThrough(ctx context.Context, upstream *url.URL, a admitted) (net.Conn, error) {
	target, err := d.upstreamTarget(ctx, a)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", authority(upstream))
	if err != nil {
		return nil, fmt.Errorf("cannot reach the caller's own proxy: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	tunnel, err := openTunnel(conn, upstream, target)
	if !stop() || err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("the caller's own proxy did not connect to %s: %w", a.To, cmp.Or(ctx.Err(), err))
	}
	return tunnel, nil
}

func openTunnel(conn net.Conn, upstream *url.URL, target string) (net.Conn, error) {
	switch upstream.Scheme {
	case "https":
		conn = tls.Client(&resetAwareConn{Conn: conn}, &tls.Config{ServerName: upstream.Hostname()})
	case "socks5", "socks5h":
		client, err := socks.FromURL(upstream, connected{conn})
		if err == nil {
			_, err = client.Dial("tcp", target)
		}
		return conn, err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user := upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(io.LimitReader(conn, maxHeaderBytes))
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	} else if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return &stream{Conn: conn, unread: buffered(reader)}, nil
}

// connected gives a SOCKS client the connection that is already open.
type connected struct{ conn net.Conn }

func (c connected) Dial(_, _ string) (net.Conn, error) { return c.conn, nil }
