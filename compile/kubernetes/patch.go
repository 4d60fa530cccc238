package kubernetes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// Patch returns a strategic merge patch for the Deployment, and the container in it, that have the launch's name.
// A patch cannot add an object, so it fills in two empty ones. Kustomize fails if the base lacks them.
func Patch(r *policy.Resolved, launch compile.Launch) ([]byte, diag.List) {
	w, problems := newWorkload(r, launch, CheckPatchLaunch)
	// With an image, a wrong name would add a second container and leave the real one as it is. Without, the API server refuses that.
	if launch.Image != "" {
		problems.Add(diag.Warningf(diag.Flag("image", launch.Image), "a patch keeps the image of its base").WithHint("give --name alone, and use kustomize's images to change it"))
	}
	problems.Add(changedByKustomize(w.spec.Containers[0])...)
	// Lists are merged with the base's, so a first patch deletes those. Kustomize would leave "$patch: replace" in a list that the base lacks.
	cleared := clearedContainer{text(w.name), map[string]*struct{}{"env": nil, "envFrom": nil, "volumeMounts": nil, "volumeDevices": nil}}
	if len(launch.Command) > 0 {
		cleared.Deleted["args"] = nil
	}
	clearing, setting := deployment(w.name, clearedPod{[]clearedContainer{cleared}}), deployment(w.name, w.spec)
	setting.Spec.Template.Metadata.Labels, w.network.Patch = w.network.PodSelector.MatchLabels, "replace"

	w.needs = slices.Insert(w.needs, 0, fmt.Sprintf("in the base, the Deployment %s with a container of that name, and an empty NetworkPolicy %[1]s and ConfigMap %s", w.name, w.profileMap().Metadata.Name))
	header := w.header("List this file under patches in kustomization.yaml. It needs:")
	// A Deployment's Pods cannot have a deadline.
	problems.Add(enforce.LimitGap(enforce.WallTimeLimit, r.Limits.WallTime)...)
	return encode(header, problems, w.networkPolicy(), w.profileMap(), clearing, setting)
}

// changedByKustomize reports the one character that it does not keep, however it is quoted.
func changedByKustomize(c podContainer) diag.List {
	const nextLine = '\u0085'
	texts := slices.Concat(c.Command, []text{c.WorkingDir}, lists.Map(c.Env, func(v envVar) text { return v.Value }),
		lists.Map(c.VolumeMounts, func(m volumeMount) text { return m.MountPath + m.SubPath }))
	if slices.ContainsFunc(texts, func(t text) bool { return strings.ContainsRune(string(t), nextLine) }) {
		return diag.List{diag.Errorf(diag.Range{}, "an argument, variable or path has the control character %U, which kustomize would turn into a space", nextLine)}
	}
	return nil
}

func deployment[Pod any](name string, pod Pod) object[deploymentSpec[Pod]] {
	d := object[deploymentSpec[Pod]]{APIVersion: "apps/v1", Kind: "Deployment", Metadata: metadata{Name: text(name)}}
	d.Spec.Template.Spec = pod
	return d
}
