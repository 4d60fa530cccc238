package testenv

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cordonc/cordonc/internal/sandbox/trust"
)

// TLSServer starts an HTTPS server on the loopback, for localhost and api.localhost. It returns the
// port, and a file that every user can read with the certificate of the server's CA, and after that the server's key.
func TLSServer(t testing.TB, handler http.Handler) (port uint16, caFile string) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	authority, err := trust.NewAuthority([]string{"localhost"}, []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")})
	must(err)
	certificate, err := authority.Issue("localhost", "api.localhost", "127.0.0.1")
	must(err)
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(err)
	caFile = filepath.Join(Dir(t), "company.pem")
	must(os.WriteFile(caFile, slices.Concat(authority.Bundle().PEM(), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})), 0o644))

	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*certificate}, NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).AddrPort().Port(), caFile
}
