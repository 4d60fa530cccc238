package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/internal/testenv"
)

// withCluster starts etcd and an API server in a network of the test's own, and returns a project whose kubectl uses a
// namespace that enforces the restricted level. There is no node. Subtests would run outside that network.
func withCluster(t *testing.T) project {
	etcd, server, client := testenv.Prefix(t, "etcd"), testenv.Prefix(t, "kubernetes-server"), testenv.Prefix(t, "kubernetes-client")
	leaveNetwork(t)
	p := newProject(t, testenv.Caller(), "openssl")
	p = p.with("PATH=" + client + "/bin:" + os.Getenv("PATH"))
	p.files("../cluster/tokens", "dummy,admin,1,system:masters\n", "../home/.kube/config", `{"kind": "Config", "apiVersion": "v1", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": "https://127.0.0.1:6443", "certificate-authority": "../../cluster/apiserver.crt"}}],
		"users": [{"name": "test", "user": {"token": "dummy"}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": "confined"}}]}`)
	cluster := p.in("cluster")
	cluster.outside("openssl ecparam -name prime256v1 -genkey -noout -out key.pem")
	for _, command := range []string{
		etcd + "/bin/etcd --data-dir etcd",
		server + `/bin/kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir . --token-auth-file tokens --watch-cache=false --allow-privileged
			--bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24
			--service-account-issuer https://localhost --service-account-key-file key.pem --service-account-signing-key-file key.pem`,
	} {
		daemon := cluster.shell("exec " + strings.Join(strings.Fields(command), " ") + " >>log 2>&1")
		daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		p.must(daemon.Start())
		t.Cleanup(func() {
			_ = daemon.Process.Kill()
			_ = daemon.Wait()
		})
	}
	for deadline := time.Now().Add(3 * time.Minute); p.shell("kubectl get --raw /readyz").Run() != nil; time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("the API server is not ready:\n%s", cluster.outside("tail -n 30 log"))
		}
	}
	// A controller would make the service account.
	p.outside(`kubectl create -f - <<-END
		{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "confined", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
		{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
		END`)
	return p
}

const (
	buildPod = "cordonc build --target kubernetes --image example.org/app:1 "
	// The level only warns of a Deployment, since it is the Pods that it refuses.
	applyStrictly = " | kubectl apply --validate=strict --warnings-as-errors "
)

// failsWith runs a script that must fail, and say why.
func (p project) failsWith(script string, parts ...string) {
	p.Helper()
	out, err := p.shell(script).CombinedOutput()
	if err == nil {
		p.Errorf("%s did not fail:\n%s", script, out)
	}
	p.want(string(out), parts...)
}

func TestKubernetesAcceptsTheOutput(t *testing.T) {
	t.Parallel()
	p := withCluster(t)
	followKubernetesPage(p)
	deploysServiceExample(p)
	acceptsOnlyRestrictedPods(p)
	keepsTextAsText(p)
	patchOverridesItsBase(p)
}

// followKubernetesPage saves the page's files and types its commands.
func followKubernetesPage(p project) {
	page := p.read("docs/kubernetes.md")
	for _, file := range regexp.MustCompile("(?s)```(?:hcl|yaml)\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		p.files(file[1], file[2])
	}
	for _, commands := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		p.outside(strings.ReplaceAll(commands[1], "kubectl apply", "kubectl apply --validate=strict --warnings-as-errors"))
	}
	p.want(p.outside("kubectl get pod web -o json"), `"localhostProfile": "`+p.outside("ls cordonc-*.json")+`"`, `"claimName": "web.app-data"`)
	p.want(p.outside("kubectl get networkpolicy api -o json"), `"cidr": "10.0.5.20/32"`)
}

func acceptsOnlyRestrictedPods(p project) {
	p.files("all.hcl", `
		use "python" {}
		read_only   = ["/etc/app", "/etc/app.key", "~/settings"]
		read_write  = ["/srv/a", "/srv/b", "/srv/A very long name, which no label of Kubernetes could hold as it is"]
		allow_hosts = ["192.0.2.0/24", "[2001:db8::/32]:443", "example.org:443"]
		deny_hosts  = ["192.0.2.7:22", "192.0.2.128/25", "192.0.2.9:65535"]
		limits {
		  wall_time  = "90s"
		  memory     = "500MB"
		  cpus       = 0.25
		  tmpfs_size = "1000001B"
		}`,
		"open.hcl", "allow_network = true\ndeny_hosts = [\"192.0.2.0/24\"]",
		"wrapped.hcl", `
		deny = ["**/.env"]
		limits { open_files = 64 }
		endpoint "api.example.org:443" {
		  credential "API_TOKEN" {}
		}`)
	longest := strings.Repeat("n", 63)
	p.outside(buildPod + "all.hcl --name " + longest + " --volume /etc/app=configmap:a --volume /etc/app.key=secret:b/key --volume /srv/a=claim:c/a --volume /srv/b=claim:c/b" + applyStrictly + "-f -")
	p.outside(buildPod + "open.hcl --name 123" + applyStrictly + "-f -")
	p.outside(buildPod + "all.hcl wrapped.hcl --name wrapped --wrap -- app" + applyStrictly + "-f -")
	p.want(p.outside("kubectl get pod wrapped -o jsonpath='{.spec.containers[0].env}'"), `{"key":"API_TOKEN","name":"wrapped-env","optional":true}`, "CORDONC_POLICY")

	p.failsWith(buildPod+"all.hcl --name node --volume /srv/a=host --accept-gap host-sockets"+applyStrictly+"-f -", "violates PodSecurity", "hostPath")
	p.failsWith(buildPod+"open.hcl --name typo | sed s/hostPID/hostPid/"+applyStrictly+"-f -", `unknown field "spec.hostPid"`)
}

// keepsTextAsText compares what the API server has stored with what was given, through a Pod and through kustomize.
func keepsTextAsText(p project) {
	words := []string{
		"on", "=", "<<", "~", "0o7", "1_0", "12:30", "2001-01-01", "", " ", "a: b # c", "'\"\\", "*a", "!!int 1", "{a}", "\x1b[0m\t\r",
		"a\n---\nkind: Pod\n", "\n a\n", "a\n\n", "a \n b\n", "b\u2028c\ufeff\n", "é😀", strings.Repeat("long  ", 50), "$(HOME) $$ $$(A) $A $",
	}
	// The kubelet reads "$$" as "$", and replaces any other $(NAME).
	asKubelet := strings.NewReplacer("$$", "$", "$(", "<expanded>").Replace
	p.files("text.hcl", `read_write = ["/srv/a\n# b"]`+"\n"+`env = { "a b: #" = "$(HOME)" }`)
	for _, format := range []struct{ options, apply, get string }{
		{"--image a --name text -o text.yaml", "-f text.yaml", "pod text -o jsonpath={.spec.containers[0]}"},
		{"--format patch --name api -o patch.yaml", "-k .", "deployment api -o jsonpath={.spec.template.spec.containers[0]}"},
	} {
		p.output(p.start(p.path("cordonc"), append(strings.Fields("build text.hcl --target kubernetes "+format.options+" -- app"), words...)...))
		var stored struct {
			Command      []string
			Env          []struct{ Name, Value string }
			VolumeMounts []struct{ MountPath string }
		}
		p.must(json.Unmarshal([]byte(p.outside("true"+applyStrictly+format.apply+" >&2; kubectl get "+format.get)), &stored))
		for i, word := range stored.Command {
			stored.Command[i] = asKubelet(word)
		}
		if diff := cmp.Diff(words, stored.Command[1:]); diff != "" {
			p.Errorf("%s: %s", format.options, diff)
		}
		if v := stored.Env[1]; v.Name != "a b: #" || asKubelet(v.Value) != "$(HOME)" || stored.VolumeMounts[2].MountPath != "/srv/a\n# b" {
			p.Errorf("%s: the API server has %q", format.options, stored)
		}
	}
}

func patchOverridesItsBase(p project) {
	p = p.in("loose")
	p.files("bare.hcl", "baseline = false", "kustomization.yaml", "resources: [base.yaml]\npatches: [{path: patch.yaml}]", "base.yaml", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: loose}
spec:
  selector: {matchLabels: {app: loose}}
  template:
    metadata: {labels: {app: loose}}
    spec:
      hostNetwork: true
      hostPID: true
      automountServiceAccountToken: true
      volumes: [{name: keys, secret: {secretName: keys}}, {name: disk, persistentVolumeClaim: {claimName: disk}}]
      containers:
      - name: loose
        image: kept
        args: [dropped]
        env: [{name: dropped, value: a}, {name: HOME, valueFrom: {secretKeyRef: {name: dropped, key: a}}}]
        envFrom: [{secretRef: {name: dropped}}]
        volumeMounts: [{name: keys, mountPath: /dropped}, {name: keys, mountPath: /tmp, subPath: dropped}]
        volumeDevices: [{name: disk, devicePath: /dev/dropped}]
        readinessProbe: {httpGet: {path: /kept, port: 80}}
        securityContext: {privileged: true, capabilities: {add: [SYS_ADMIN]}, seccompProfile: {type: Unconfined}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: loose}
spec: {podSelector: {matchLabels: {dropped: a}}, egress: [{ports: [{port: dropped}]}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: loose-seccomp}
`)
	p.failsWith("cat base.yaml"+applyStrictly+"--dry-run=server -f -", "would violate PodSecurity")
	const patch = "cordonc build --target kubernetes --format patch -o patch.yaml --name "
	for _, options := range []string{"", " --wrap", " bare.hcl --accept-gap image-files"} {
		stored := p.outside(patch + "loose" + options + " -- app; kubectl kustomize" + applyStrictly + "--dry-run=server -f - -o json")
		p.want(stored, `"image": "kept"`, `"path": "/kept"`, `"automountServiceAccountToken": false`)
		if strings.Contains(stored, "dropped") {
			p.Errorf("the patch with %q leaves too much of its base:\n%s", options, stored)
		}
	}
	p.failsWith(patch+"loose -- a\u0085b", "U+0085")
	p.failsWith(patch+"loose; sed -i 's/- name: loose/- name: other/' base.yaml; kubectl apply -k .", "image: Required value")
	p.failsWith("sed -i s/NetworkPolicy/Ingress/ base.yaml; kubectl kustomize", "NetworkPolicy")
}
