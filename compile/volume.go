package compile

import (
	"fmt"
	"strings"
)

// Volume says where a Pod gets the files of one grant.
type Volume struct {
	// Path is the grant's, as the policy writes it or as the command sees it.
	Path string
	Kind VolumeKind
	// Name is that of the claim, ConfigMap or Secret. SubPath, if set, is the one file or directory of it to show.
	Name, SubPath string
}

// VolumeKind is what stands behind a [Volume].
type VolumeKind string

// The kinds of volume.
const (
	ClaimVolume     VolumeKind = "claim"
	ConfigMapVolume VolumeKind = "configmap"
	SecretVolume    VolumeKind = "secret"
	// EmptyVolume is on the node's disk, and ends with the Pod.
	EmptyVolume VolumeKind = "empty"
	// HostVolume is the node's own file or directory.
	HostVolume VolumeKind = "host"
)

// Named reports whether a volume of this kind refers to an object of the cluster's.
func (k VolumeKind) Named() bool {
	return k == ClaimVolume || k == ConfigMapVolume || k == SecretVolume
}

// ParseVolume reads PATH=KIND[:NAME[/SUBPATH]], as build --volume takes it.
func ParseVolume(text string) (Volume, error) {
	equals := strings.LastIndexByte(text, '=')
	kind, object, hasName := strings.Cut(text[equals+1:], ":")
	v := Volume{Path: text[:max(equals, 0)], Kind: VolumeKind(kind)}
	v.Name, v.SubPath, _ = strings.Cut(object, "/")
	if v.Path == "" || v.Kind.Named() != hasName || !hasName && v.Kind != EmptyVolume && v.Kind != HostVolume {
		return Volume{}, fmt.Errorf("the volume %q is not PATH=claim:NAME, PATH=configmap:NAME, PATH=secret:NAME, PATH=empty or PATH=host", text)
	}
	return v, nil
}
