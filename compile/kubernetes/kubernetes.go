// Package kubernetes turns a policy into a Pod, its NetworkPolicy and its seccomp profile, or into a patch that
// gives a Deployment the same. Unless a volume of the node's is asked for, both meet the restricted Pod Security level.
//
// A Pod does not run where it is built, so nothing here depends on which files exist.
package kubernetes

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/container"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy"
)

const (
	// nameLabel is how the NetworkPolicy finds its Pods.
	nameLabel = "cordonc/name"
	// userID is the user and group of a Pod. Minimal images call it nonroot.
	userID = 65532
	// podmanSeccomp and a container's name make the annotation from which podman kube play reads a profile. Kubernetes ignores it.
	podmanSeccomp = "container.seccomp.security.alpha.kubernetes.io/"
)

// workload is what a Pod and a patch have in common.
type workload struct {
	name    string
	spec    podSpec
	network networkPolicySpec
	// profile is the text of the seccomp profile. Its file is named after that, so a node with an outdated one starts nothing.
	profile, profileFile string
	// needs has a line for each thing that the cluster must have.
	needs []string
}

// Gaps are those that the formats can report.
func Gaps() []enforce.Gap {
	return []enforce.Gap{
		enforce.ImageFiles, enforce.ImageEnv, enforce.NestedProtection, enforce.HostSockets, enforce.ClusterNetwork, enforce.PassEnv,
		enforce.RecentSyscall, enforce.WallTimeLimit, enforce.OutputLimit, enforce.ProcessLimit, enforce.ResourceLimits,
	}
}

// Pod returns the manifest of a Pod that runs the command once, or else its image's.
func Pod(r *policy.Resolved, launch compile.Launch) ([]byte, diag.List) {
	w, problems := newPod(r, launch)
	header := w.header("Apply this file with kubectl. The Pod needs:")
	// The NetworkPolicy is applied first, so that the Pod is never without it.
	return encode(header, problems, w.networkPolicy(), w.profileMap(), w.pod())
}

// Readable returns the Pod and its NetworkPolicy with a line for each setting. It leaves out the profile, which is the output of the seccomp target.
func Readable(r *policy.Resolved, launch compile.Launch) ([]byte, diag.List) {
	w, problems := newPod(r, launch)
	w.spec.Containers[0].SecurityContext.SeccompProfile.LocalhostProfile = ""
	return flatten(problems, struct {
		Pod           podSpec           `yaml:"pod"`
		NetworkPolicy networkPolicySpec `yaml:"networkPolicy"`
	}{w.spec, w.network})
}

func newPod(r *policy.Resolved, launch compile.Launch) (workload, diag.List) {
	w, problems := newWorkload(r, launch, CheckPodLaunch)
	w.spec.Containers[0].Image, w.spec.RestartPolicy = text(launch.Image), "Never"
	w.spec.SecurityContext = podSecurity{RunAsUser: userID, RunAsGroup: userID, FSGroup: userID, FSGroupChangePolicy: "OnRootMismatch"}
	if limit := r.Limits.WallTime.Value; limit > 0 {
		// The usual grace would add 30 seconds to the limit.
		w.spec.ActiveDeadlineSeconds, w.spec.GracePeriodSeconds = int64(max(limit/time.Second, 1)), 1
	}
	return w, problems
}

func newWorkload(r *policy.Resolved, launch compile.Launch, check func(compile.Launch) error) (workload, diag.List) {
	c, containerProblems := container.WithoutMounts(r)
	if err := check(launch); err != nil {
		containerProblems.Add(diag.Errorf(diag.Range{}, "%v", err))
	}
	name := nameOf(launch)
	files, fileProblems := newStorage(c, name, launch.Volumes)
	env, envProblems := environment(c, name)
	network, networkProblems := networkPolicy(r, launch)
	profile, profileProblems := seccomp.JSON(r.Syscalls)

	w := workload{name: name, network: network, profile: string(profile), profileFile: fmt.Sprintf("cordonc-%.16x.json", sha256.Sum256(profile))}
	w.network.PodSelector.MatchLabels = map[string]text{nameLabel: text(name)}
	w.needs = append([]string{fmt.Sprintf("on each node, the ConfigMap's file as /var/lib/kubelet/seccomp/%s", w.profileFile)}, files.needs...)
	if slices.ContainsFunc(env, func(v envVar) bool { return v.ValueFrom != envSource{} }) {
		w.needs = append(w.needs, fmt.Sprintf("the Secret %s, for the variables that are passed", secretName(name)))
	}
	w.spec = podSpec{
		// A profile is for one architecture.
		NodeSelector: map[string]string{"kubernetes.io/os": "linux", "kubernetes.io/arch": string(r.Host.Arch)},
		Volumes:      files.volumes,
		Containers: []podContainer{{
			Name: text(name), Command: lists.Map(launch.Command, unexpanded), WorkingDir: text(c.Dir), Env: env, VolumeMounts: files.mounts,
			Ports:     lists.Map(c.Ports, func(port container.Port) containerPort { return containerPort{port.Number, tcp} }),
			Resources: resourcesOf(r.Limits),
			SecurityContext: containerSecurity{
				RunAsNonRoot: true, ReadOnlyRootFilesystem: true, ProcMount: "Default", Capabilities: capabilities{Drop: []string{"ALL"}},
				SeccompProfile: seccompProfile{Type: "Localhost", LocalhostProfile: w.profileFile},
			},
		}},
	}
	return w, slices.Concat(containerProblems, fileProblems, envProblems, networkProblems, profileProblems,
		systable.RuncLauncher.Check(r.Syscalls), limitGaps(r.Limits), enforce.Unasked(r, "an emitted file cannot ask"))
}

func (w workload) header(intro string) string {
	return "Generated by cordonc. " + intro + "\n- " + strings.Join(w.needs, "\n- ")
}

func (w workload) pod() object[podSpec] {
	return object[podSpec]{APIVersion: "v1", Kind: "Pod", Spec: w.spec, Metadata: metadata{
		Name: text(w.name), Labels: w.network.PodSelector.MatchLabels,
		Annotations: map[string]text{podmanSeccomp + w.name: text("localhost/" + w.profileFile)},
	}}
}

func (w workload) networkPolicy() object[networkPolicySpec] {
	return object[networkPolicySpec]{APIVersion: "networking.k8s.io/v1", Kind: "NetworkPolicy", Metadata: metadata{Name: text(w.name)}, Spec: w.network}
}

// profileMap carries the profile to the cluster. Nothing in Kubernetes copies it to a node.
func (w workload) profileMap() object[struct{}] {
	return object[struct{}]{APIVersion: "v1", Kind: "ConfigMap", Metadata: metadata{Name: text(w.name + "-seccomp")}, Data: map[string]text{w.profileFile: text(w.profile)}}
}

func resourcesOf(limits policy.Limits) (r resources) {
	r.Limits.Memory = quantity(limits.Memory.Value)
	if cpus := limits.CPUs.Value; cpus > 0 {
		r.Limits.CPU = text(cpus.String())
	}
	return r
}

// quantity spells a size as Kubernetes does, which has the same units without their "B". Zero has no text.
func quantity(size policy.Bytes) text {
	return lists.Either(size > 0, text(strings.TrimSuffix(size.String(), "B")), "")
}

// limitGaps reports the limits that a Pod has no setting for. That on processes is the kubelet's, for all its Pods alike.
func limitGaps(limits policy.Limits) diag.List {
	processes := enforce.LimitGap(enforce.ProcessLimit, limits.Processes)
	for i := range processes {
		processes[i].Hint = "set the kubelet's podPidsLimit"
	}
	return slices.Concat(
		processes, enforce.LimitGap(enforce.OutputLimit, limits.OutputSize),
		enforce.LimitGap(enforce.ResourceLimits, limits.CPUTime), enforce.LimitGap(enforce.ResourceLimits, limits.OpenFiles),
		enforce.LimitGap(enforce.ResourceLimits, limits.FileSize),
	)
}
