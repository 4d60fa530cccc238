// Package trust decides which certificate authorities a sandbox's programs trust:
// those that the caller does, and one that is made for the run's endpoints.
package trust

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"net/netip"
	"time"
)

const (
	// validity outlasts a run. The key is gone when the run ends.
	validity = 365 * 24 * time.Hour
	// backdating allows for a clock that is set back.
	backdating = 24 * time.Hour
)

// Authority is a CA whose key exists only in this process's memory.
type Authority struct {
	certificate    *x509.Certificate
	key, serverKey *ecdsa.PrivateKey
}

// NewAuthority returns a CA that can vouch only for the domains, the names under them, and the ranges of addresses.
func NewAuthority(domains []string, ranges []netip.Prefix) (_ *Authority, err error) {
	a := &Authority{}
	if a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	if a.serverKey, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
		return nil, err
	}
	template := newTemplate("cordonc CA " + rand.Text()[:8])
	template.IsCA, template.MaxPathLenZero, template.KeyUsage = true, true, x509.KeyUsageCertSign
	// A kind of name with no entry would be unconstrained, so it gets one that no host has.
	if len(domains) == 0 {
		domains = []string{"invalid"}
	}
	if len(ranges) == 0 {
		ranges = []netip.Prefix{netip.MustParsePrefix("0.0.0.0/32")}
	}
	template.PermittedDNSDomains = domains
	for _, span := range ranges {
		template.PermittedIPRanges = append(template.PermittedIPRanges,
			&net.IPNet{IP: span.Addr().AsSlice(), Mask: net.CIDRMask(span.Bits(), span.Addr().BitLen())})
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, a.key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	a.certificate, err = x509.ParseCertificate(der)
	return a, err
}

// newTemplate leaves out the common name, which some clients would check against the name constraints as if it were a host.
func newTemplate(organization string) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject: pkix.Name{Organization: []string{organization}}, NotBefore: now.Add(-backdating), NotAfter: now.Add(validity), BasicConstraintsValid: true,
	}
}

// Bundle returns the authority's own certificate.
func (a *Authority) Bundle() Bundle { return Bundle{a.certificate.Raw} }

// Issue returns a server's certificate for names or addresses.
func (a *Authority) Issue(hosts ...string) (*tls.Certificate, error) {
	template := newTemplate("cordonc endpoint")
	template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	for _, host := range hosts {
		if address := net.ParseIP(host); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.certificate, a.serverKey.Public(), a.key)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.serverKey}, nil
}
