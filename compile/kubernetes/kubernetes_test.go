package kubernetes_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/kubernetes"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

func resolve(p policy.Policy) (*policy.Resolved, diag.List) {
	baseline := policy.Policy{Grants: []policy.Grant{{Kind: policy.Tmpfs, Path: policy.Path{Text: "~"}, Origin: policy.FromBaseline}}}
	return policy.Resolve(p, host.Reference(host.Linux, host.AMD64), policy.ResolveOptions{Baseline: baseline, Search: policy.SearchNothing})
}

// manifest reads the specs of all the output's objects, as Kubernetes documents them.
type manifest struct {
	Spec struct {
		Containers []struct {
			VolumeMounts []struct {
				MountPath string `yaml:"mountPath"`
				ReadOnly  bool   `yaml:"readOnly"`
			} `yaml:"volumeMounts"`
		}
		Egress []struct {
			To []struct {
				IPBlock struct {
					CIDR   netip.Prefix
					Except []netip.Prefix
				} `yaml:"ipBlock"`
			}
			Ports []struct {
				Protocol string
				Port     uint16
				EndPort  uint16 `yaml:"endPort"`
			}
		}
	}
}

func build(t *testing.T, r *policy.Resolved) (m manifest, problems diag.List) {
	text, problems := kubernetes.Pod(r, compile.Launch{Image: "app"})
	for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
		if err := yaml.Unmarshal(document, &m); err != nil {
			t.Fatal(err)
		}
	}
	return m, problems
}

func (m manifest) connects(address netip.Addr, port uint16) bool {
	has := func(p netip.Prefix) bool { return p.Contains(address) }
	for _, rule := range m.Spec.Egress {
		toAddress, toPort := len(rule.To) == 0, len(rule.Ports) == 0
		for _, peer := range rule.To {
			toAddress = toAddress || has(peer.IPBlock.CIDR) && !slices.ContainsFunc(peer.IPBlock.Except, has)
		}
		for _, p := range rule.Ports {
			toPort = toPort || p.Protocol == "TCP" && (p.Port == 0 || p.Port <= port && port <= max(p.Port, p.EndPort))
		}
		if toAddress && toPort {
			return true
		}
	}
	return false
}

// access is what a Pod can do at a path, if its image and volumes have a file there.
func (m manifest) access(path string) (access policy.Access, mounted bool) {
	access = policy.CanRead
	for _, mount := range m.Spec.Containers[0].VolumeMounts {
		if paths.Within(path, mount.MountPath) {
			access, mounted = map[bool]policy.Access{true: policy.CanRead, false: policy.CanWrite}[mount.ReadOnly], true
		}
	}
	return access, mounted
}

func some(random *rand.Rand, most int, choices ...string) (chosen []string) {
	for range random.IntN(most + 1) {
		chosen = append(chosen, choices[random.IntN(len(choices))])
	}
	return chosen
}

func TestEgressAgreesWithDecide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var entries []string
	for _, hosts := range []string{"10.0.0.0/8", "10.1.0.0/16", "10.1.0.1", "192.0.2.1", "[2001:db8::/32]", "[2001:db8::1]", "[64:ff9b::/96]"} {
		entries = append(entries, hosts, hosts+":1", hosts+":22", hosts+":23", hosts+":65535")
	}
	for range 150 {
		p := policy.New().WithAllowHosts(some(random, 4, entries...)...).WithDenyHosts(some(random, 4, entries...)...).WithAllowNetwork(random.IntN(4) == 0)
		for _, address := range some(random, 1, "10.1.0.1:443", "192.0.2.1:443") {
			p = p.WithEndpoints(policy.NewEndpoint(address).WithAllow("GET /"))
		}
		r, _ := resolve(p)
		m, _ := build(t, r)
		for _, address := range []string{"10.1.0.1", "10.1.0.2", "10.2.0.1", "192.0.2.1", "198.51.100.1", "2001:db8::1", "2001:db8::2", "64:ff9b::10.1.0.1"} {
			for _, port := range []uint16{1, 2, 21, 22, 23, 24, 443, 65534, 65535} {
				to := policy.Connect{Host: address, Port: port}
				want := r.Decide(to).Verdict == policy.Allow && r.Network.Endpoint(to) == nil
				if got := m.connects(netip.MustParseAddr(address), port); got != want {
					t.Fatalf("connect %s: the NetworkPolicy says %t\n%+v\n%+v", to, got, p, m.Spec.Egress)
				}
			}
		}
	}
}

func TestFilesAgreeWithDecideOrHaveAGap(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	dirs := []string{"/a", "/a/b", "/a/b/c", "/d", "/home/user/e"}
	protected := append([]string{"**/x", "/a/*/x", "/*/b", "/d/x"}, dirs...)
	judged := 0
	for range 500 {
		p := policy.New().ReadOnly(some(random, 2, dirs...)...).ReadWrite(some(random, 2, dirs...)...).Tmpfs(some(random, 1, dirs...)...)
		if random.IntN(2) == 0 {
			p = p.Deny(some(random, 1, protected...)...).WithDenyWrite(some(random, 1, protected...)...)
		}
		r, problems := resolve(p)
		if problems.Err() != nil {
			continue
		}
		m, problems := build(t, r)
		if problems.Err() != nil {
			continue
		}
		judged++
		for _, dir := range dirs {
			got, mounted := m.access(dir + "/x")
			// The image's files are readable unless they are denied by name, and a floating deny holds only in grants.
			view := r.Look(dir + "/x")
			if view.Grant == nil && !mounted || got == view.Access {
				continue
			}
			text, _ := kubernetes.Readable(r, compile.Launch{Image: "app"})
			t.Fatalf("%s/x: the Pod gives %s, and the policy %s\n%+v\n%s", dir, got, view.Access, p, text)
		}
	}
	if judged < 150 {
		t.Errorf("only %d policies had no gap", judged)
	}
}

func TestSettingsAndProblems(t *testing.T) {
	data := policy.New().ReadWrite("/srv/data")
	for name, c := range map[string]struct {
		policy  policy.Policy
		volumes []string
		want    string
	}{
		"data is kept":               {data, nil, `{claimName: "app.srv-data"}`},
		"a like path has its own":    {policy.New().ReadWrite("/srv-data"), nil, `{claimName: "app.srv-data--`},
		"a cache is not kept":        {policy.New().ReadWrite("~/.cache/pip"), nil, `emptyDir: {}`},
		"the home hides the image":   {policy.New().ReadOnly("~/x"), nil, `{claimName: "app.home-user-x", readOnly: true}`},
		"the node's, on request":     {policy.New().ReadOnly("/srv"), []string{"/srv/=host"}, `recursiveReadOnly: Enabled`},
		"and its sockets":            {data, []string{"/srv/data=host"}, string(enforce.HostSockets.Name)},
		"a volume needs a grant":     {data, []string{"/srv=empty"}, `no grant that can have a volume is at "/srv"`},
		"one volume for a grant":     {data, []string{"/srv/data=empty", "/srv/data=host"}, "has two volumes"},
		"a Secret is read-only":      {data, []string{"/srv/data=secret:a"}, "this grant is writable"},
		"a name is checked":          {data, []string{"/srv/data=claim:A"}, "not the name of an object"},
		"a part stays inside":        {data, []string{"/srv/data=claim:a/../b"}, "not a path inside"},
		"a colon":                    {policy.New().ReadWrite("/a:b"), nil, `because of the ":"`},
		"bytes that are not text":    {policy.New().ReadWrite("/a\xff"), nil, "not UTF-8"},
		"a wildcard is not a key":    {policy.New().WithPassEnv("APP_*"), nil, string(enforce.PassEnv.Name)},
		"a denied name closes all":   {policy.New().WithAllowNetwork(true).WithDenyHosts("example.org"), nil, "it closes the network"},
		"only published ports open":  {policy.New().WithListenPorts(1).WithPublishPorts(2), nil, "ingress: {ports: [{protocol: TCP, port: 2}]}"},
		"a protection in a volume":   {data.Deny("/srv/data/key"), nil, string(enforce.NestedProtection.Name)},
		"the cluster has to do part": {data, nil, string(enforce.ClusterNetwork.Name)},
	} {
		t.Run(name, func(t *testing.T) {
			launch := compile.Launch{Image: "example.org:5000/team/app:1@sha256:00"}
			for _, text := range c.volumes {
				volume, err := compile.ParseVolume(text)
				if err != nil {
					t.Fatal(err)
				}
				launch.Volumes = append(launch.Volumes, volume)
			}
			r, _ := resolve(c.policy)
			text, problems := kubernetes.Readable(r, launch)
			got := string(text)
			for _, problem := range problems {
				got += fmt.Sprintln(problem.Code, problem.Message)
			}
			if !strings.Contains(got, c.want) || len(c.volumes) == 0 && strings.Contains(got, "hostPath") {
				t.Errorf("want %s in:\n%s", c.want, got)
			}
		})
	}
}
