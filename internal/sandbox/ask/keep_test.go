package ask

import (
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func TestAKeptHostNeedsNoSecondQuestion(t *testing.T) {
	resolve := func(p policy.Policy) *policy.Resolved {
		r, problems := policy.Resolve(p, host.Reference(host.Linux, host.AMD64), policy.ResolveOptions{Search: policy.SearchNothing})
		if err := problems.Err(); err != nil {
			t.Fatal(err)
		}
		return r
	}
	for _, name := range []string{"example.org", "localhost", "app.localhost"} {
		to := policy.Connect{Host: name, Port: 8080}
		kept := resolve(AsPolicy(resolve(policy.New()), []Question{{Subject: to.String(), Needs: Connect}}))
		if decision := kept.Decide(to); decision.Verdict != policy.Allow {
			t.Errorf("%s is not allowed: %s", to, decision.Reason)
		}
		if to.Port++; kept.Decide(to).Verdict == policy.Allow {
			t.Errorf("%s is allowed too", to)
		}
	}
}
