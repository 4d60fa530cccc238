package importer

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

func (s *srtSettings) readNetwork(section setting) {
	requests := lost("write rules for requests as endpoint blocks")
	proxy := lost("connections do not pass that proxy, or whatever it filters")
	section.read(readers{
		"allowedDomains":          func(v setting) { s.allowedDomains = append(s.allowedDomains, v.texts()...) },
		"deniedDomains":           func(v setting) { s.deniedDomains = append(s.deniedDomains, v.texts()...) },
		"deniedResolvedAddresses": func(v setting) { s.deniedDomains = append(s.deniedDomains, v.texts()...) },
		"allowUnixSockets": func(v setting) {
			for _, name := range v.texts() {
				socket := s.path(name, s.root).Path
				socket.Optional = true
				s.darwin.Grants = append(s.darwin.Grants, policy.Grant{Kind: policy.Socket, Path: socket})
			}
		},
		"allowLocalPorts": func(v setting) {
			for _, item := range v.items() {
				number, accuracy := item.scalar(cty.NumberIntVal(1)).AsBigFloat().Int64()
				if accuracy != big.Exact || number < 1 || number > 65535 {
					s.fail(item.at, "a port is a whole number from 1 to 65535")
				}
				s.darwin.LoopbackPorts = append(s.darwin.LoopbackPorts, policy.Port{Number: uint16(number), At: item.at})
			}
		},
		"allowMachLookup": func(v setting) {
			for _, name := range v.texts() {
				if strings.Contains(name.Text, "*") {
					s.differs(name.At, "%q is left out: mach_services takes whole names", name.Text)
				} else {
					s.darwin.MachServices = append(s.darwin.MachServices, name)
				}
			}
		},
		"allowAllUnixSockets": leftOut("name each socket in sockets"),
		"allowLocalBinding":   leftOut("on macOS, name each port in listen_ports or loopback_ports"),
		"tlsTerminate":        leftOut("TLS is inspected only for an endpoint block"),

		// Even the first two restrict: a host that they name takes no other request.
		"allowRead": requests, "allowWrite": requests, "askRead": requests, "askWrite": requests, "denyRead": requests, "denyWrite": requests,
		"stripResponseHeaders": requests, "refuseOpaqueTunnels": requests, "requireHostMatch": requests, "ambiguousRequestTarget": requests,
		"httpProxyPort": proxy, "socksProxyPort": proxy, "mitmProxy": proxy, "parentProxy": proxy,

		"default": noEffect, "deniedDomainReasons": noEffect, "strictAllowlist": noEffect, "allowPlaintextHeaderSet": noEffect,
		"allowManagedDomainsOnly": noEffect,
	})
}

func (s *srtSettings) addHosts() {
	var closedPorts []string
	for _, denied := range s.deniedDomains {
		if port, everyHost := strings.CutPrefix(denied.Text, "*:"); everyHost {
			closedPorts = append(closedPorts, port)
		} else if denied.Text == "*" {
			s.allowedDomains = nil
		} else {
			s.policy.DenyHosts = append(s.policy.DenyHosts, denied)
		}
	}
	for _, allowed := range s.allowedDomains {
		pattern, err := hostmatch.Parse(allowed.Text)
		switch {
		case err != nil:
			s.differs(allowed.At, "%q is left out: it is not a host that a policy can name", allowed.Text)
		case pattern.Port == 0 && closedPorts != nil:
			s.differs(allowed.At, "%s is open only on the ports of the web, since a policy cannot close one port of every host", allowed.Text)
			for _, pattern.Port = range []uint16{80, 443} {
				s.allowUnless(closedPorts, pattern, allowed.At)
			}
		default:
			s.allowUnless(closedPorts, pattern, allowed.At)
		}
	}
}

func (s *srtSettings) allowUnless(closedPorts []string, pattern hostmatch.Pattern, at diag.Range) {
	if !slices.Contains(closedPorts, strconv.Itoa(int(pattern.Port))) {
		s.policy.AllowHosts = append(s.policy.AllowHosts, diag.Name{Text: pattern.String(), At: at})
	}
}
