// Package proxy carries a sandbox's TCP connections to the hosts that its policy allows.
//
// A [Dialer] is the only way out. It judges a name before looking it up, looks it
// up once, judges each address, and dials an address that it has judged. A
// [Server] offers a Dialer to clients as an HTTP and SOCKS5 proxy on one port.
// For other clients, a [Resolver] gives addresses that stand for names, and on
// Linux a Gateway takes connections to those to the same Dialer.
//
// Only an [Inspector] reaches the policy's endpoints. It ends a client's TLS, and
// judges each request.
//
// Nothing here reads what a tunnel carries. An allowed server that also answers
// for other names, as a CDN does, can be asked for those. Where the caller has a
// proxy of its own, that one is given the name, and looks it up again.
package proxy
