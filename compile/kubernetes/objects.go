package kubernetes

// These are the parts of Kubernetes' API that the output uses. A field without omitempty is
// written even if it is empty, so that a patch overrides what its base says.

type object[Spec any] struct {
	APIVersion string          `yaml:"apiVersion"`
	Kind       string          `yaml:"kind"`
	Metadata   metadata        `yaml:"metadata"`
	Spec       Spec            `yaml:"spec,omitempty"`
	Data       map[string]text `yaml:"data,omitempty"`
}

type metadata struct {
	Name        text            `yaml:"name,omitempty"`
	Labels      map[string]text `yaml:"labels,omitempty"`
	Annotations map[string]text `yaml:"annotations,omitempty"`
}

type deploymentSpec[Pod any] struct {
	Template struct {
		Metadata metadata `yaml:"metadata,omitempty"`
		Spec     Pod      `yaml:"spec"`
	} `yaml:"template"`
}

// clearedPod is a patch that deletes the container's fields in Deleted.
type clearedPod struct {
	Containers []clearedContainer `yaml:"containers"`
}

type clearedContainer struct {
	Name    text                 `yaml:"name"`
	Deleted map[string]*struct{} `yaml:",inline"`
}

type podSpec struct {
	RestartPolicy         string            `yaml:"restartPolicy,omitempty"`
	ActiveDeadlineSeconds int64             `yaml:"activeDeadlineSeconds,omitempty"`
	GracePeriodSeconds    int64             `yaml:"terminationGracePeriodSeconds,omitempty"`
	NodeSelector          map[string]string `yaml:"nodeSelector"`
	AutomountToken        bool              `yaml:"automountServiceAccountToken"`
	EnableServiceLinks    bool              `yaml:"enableServiceLinks"`
	HostNetwork           bool              `yaml:"hostNetwork"`
	HostPID               bool              `yaml:"hostPID"`
	HostIPC               bool              `yaml:"hostIPC"`
	ShareProcesses        bool              `yaml:"shareProcessNamespace"`
	SecurityContext       podSecurity       `yaml:"securityContext,omitempty"`
	Containers            []podContainer    `yaml:"containers"`
	Volumes               []volume          `yaml:"volumes,omitempty"`
}

type podSecurity struct {
	RunAsUser           int    `yaml:"runAsUser"`
	RunAsGroup          int    `yaml:"runAsGroup"`
	FSGroup             int    `yaml:"fsGroup"`
	FSGroupChangePolicy string `yaml:"fsGroupChangePolicy"`
}

type podContainer struct {
	Name            text              `yaml:"name"`
	Image           text              `yaml:"image,omitempty"`
	Command         []text            `yaml:"command,omitempty"`
	WorkingDir      text              `yaml:"workingDir,omitempty"`
	Env             []envVar          `yaml:"env,omitempty"`
	Ports           []containerPort   `yaml:"ports,omitempty"`
	Resources       resources         `yaml:"resources,omitempty"`
	SecurityContext containerSecurity `yaml:"securityContext"`
	VolumeMounts    []volumeMount     `yaml:"volumeMounts,omitempty"`
}

type envVar struct {
	Name      text      `yaml:"name"`
	Value     text      `yaml:"value,omitempty"`
	ValueFrom envSource `yaml:"valueFrom,omitempty"`
}

type envSource struct {
	SecretKeyRef secretKey `yaml:"secretKeyRef,flow"`
}

type secretKey struct {
	Name     text `yaml:"name"`
	Key      text `yaml:"key"`
	Optional bool `yaml:"optional"`
}

type containerPort struct {
	ContainerPort uint16 `yaml:"containerPort"`
	Protocol      string `yaml:"protocol"`
}

type resources struct {
	Limits struct {
		CPU    text `yaml:"cpu,omitempty"`
		Memory text `yaml:"memory,omitempty"`
	} `yaml:"limits"`
}

type containerSecurity struct {
	RunAsNonRoot             bool           `yaml:"runAsNonRoot"`
	Privileged               bool           `yaml:"privileged"`
	AllowPrivilegeEscalation bool           `yaml:"allowPrivilegeEscalation"`
	ReadOnlyRootFilesystem   bool           `yaml:"readOnlyRootFilesystem"`
	ProcMount                string         `yaml:"procMount"`
	Capabilities             capabilities   `yaml:"capabilities,flow"`
	SeccompProfile           seccompProfile `yaml:"seccompProfile"`
}

type capabilities struct {
	Add  []string `yaml:"add"`
	Drop []string `yaml:"drop"`
}

type seccompProfile struct {
	Type             string `yaml:"type"`
	LocalhostProfile string `yaml:"localhostProfile,omitempty"`
}

type volumeMount struct {
	Name      text `yaml:"name"`
	MountPath text `yaml:"mountPath"`
	SubPath   text `yaml:"subPath,omitempty"`
	ReadOnly  bool `yaml:"readOnly,omitempty"`
	// RecursiveReadOnly reaches the mounts under a hostPath, which ReadOnly does not.
	RecursiveReadOnly string `yaml:"recursiveReadOnly,omitempty"`
}

type volume struct {
	Name     text      `yaml:"name"`
	EmptyDir *emptyDir `yaml:"emptyDir,omitempty,flow"`
	Claim    struct {
		Name     text `yaml:"claimName"`
		ReadOnly bool `yaml:"readOnly,omitempty"`
	} `yaml:"persistentVolumeClaim,omitempty,flow"`
	ConfigMap struct {
		Name text `yaml:"name"`
	} `yaml:"configMap,omitempty,flow"`
	Secret struct {
		Name text `yaml:"secretName"`
	} `yaml:"secret,omitempty,flow"`
	HostPath struct {
		Path text `yaml:"path"`
	} `yaml:"hostPath,omitempty,flow"`
}

type emptyDir struct {
	Medium    string `yaml:"medium,omitempty"`
	SizeLimit text   `yaml:"sizeLimit,omitempty"`
}

type networkPolicySpec struct {
	Patch       string        `yaml:"$patch,omitempty"`
	PodSelector selector      `yaml:"podSelector"`
	PolicyTypes []string      `yaml:"policyTypes,flow"`
	Ingress     []networkRule `yaml:"ingress"`
	Egress      []networkRule `yaml:"egress"`
}

type selector struct {
	MatchLabels map[string]text `yaml:"matchLabels"`
}

// networkRule matches every address if it has no To, and every port and protocol if it has no Ports.
type networkRule struct {
	To    []peer      `yaml:"to,omitempty"`
	Ports []portRange `yaml:"ports,omitempty,flow"`
}

type peer struct {
	IPBlock           ipBlock  `yaml:"ipBlock,omitempty,flow"`
	NamespaceSelector selector `yaml:"namespaceSelector,omitempty,flow"`
	PodSelector       selector `yaml:"podSelector,omitempty,flow"`
}

type ipBlock struct {
	CIDR   text   `yaml:"cidr"`
	Except []text `yaml:"except,omitempty"`
}

// portRange matches every port if it has no Port.
type portRange struct {
	Protocol string `yaml:"protocol"`
	Port     uint16 `yaml:"port,omitempty"`
	EndPort  uint16 `yaml:"endPort,omitempty"`
}
