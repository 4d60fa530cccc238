package enforce

import "github.com/cordonc/cordonc/policy"

// NeedsCertificates reports whether a selected policy can reach any host, for which the baseline grants more.
func NeedsCertificates(p policy.Policy) bool {
	return p.AllowNetwork.Or(false) || len(p.AllowHosts)+len(p.Endpoints) > 0 || p.AsksForHosts()
}
