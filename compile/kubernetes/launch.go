package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/container"
)

// CheckPodLaunch refuses an image, name or volume that [Pod] cannot use, whatever the policy.
func CheckPodLaunch(launch compile.Launch) error {
	return cmp.Or(container.CheckImage(launch.Image), checkNames(launch))
}

// CheckPatchLaunch is [CheckPodLaunch] for [Patch].
func CheckPatchLaunch(launch compile.Launch) error {
	if nameOf(launch) == "" {
		return errors.New("a patch needs the name of its Deployment; give it, as in: --name api")
	}
	return checkNames(launch)
}

func checkNames(launch compile.Launch) error {
	if name := nameOf(launch); !isLabel(name) || len(name) > maxLabel {
		return fmt.Errorf(`%q is not the name of a Pod; --name takes at most %d lower-case letters, digits and "-", with no "-" at either end`, name, maxLabel)
	}
	for _, v := range launch.Volumes {
		if v.Kind.Named() && !isObjectName(v.Name) {
			return fmt.Errorf(`%q is not the name of an object; in --volume, a name has lower-case letters, digits, "-" and "."`, v.Name)
		} else if path.IsAbs(v.SubPath) || slices.Contains(paths.Split(v.SubPath), "..") {
			return fmt.Errorf("in --volume, %q is not a path inside %s", v.SubPath, v.Name)
		}
	}
	return nil
}

// nameOf returns the name of the Pod and its container, which defaults to the image's.
func nameOf(launch compile.Launch) string {
	if launch.Name != "" || launch.Image == "" {
		return launch.Name
	}
	repository, _, _ := strings.Cut(launch.Image, "@")
	name, _, _ := strings.Cut(path.Base(repository), ":")
	return name
}
