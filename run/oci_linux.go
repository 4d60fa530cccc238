package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/compile/oci"
	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// ociBackend has an OCI runtime make the namespaces and mounts.
type ociBackend struct{ namespaced }

func (b *ociBackend) launcher(s *session) (*exec.Cmd, error) {
	if errors.Is(unix.MountSetattr(-1, "", 0, &unix.MountAttr{}), unix.ENOSYS) {
		return nil, setupError("use the bwrap backend", "an OCI runtime needs Linux 5.12 to make mounts read-only")
	}
	stage, err := b.finishPlan(s)
	if err != nil {
		return nil, err
	}
	if stage != inner.BinaryPath {
		return nil, setupError("use the bwrap backend", "an OCI runtime needs /proc, which the policy denies")
	}
	// The runtime makes the namespaces and mounts. The rest is the stage's, as under bwrap.
	spec, problems := oci.Container(b.plan, []string{stage})
	spec.Process.Env = inner.Environment()
	if b.mountsQueues {
		spec.Mounts = append(spec.Mounts, specs.Mount{Destination: inner.QueueDir, Type: "mqueue", Source: "mqueue", Options: []string{"nosuid", "noexec", "nodev"}})
	}
	// A filter with no rules still stops the calls of other architectures.
	spec.Linux.Seccomp, _ = seccomp.Spec(systable.Table{})
	if s.Policy.Host.UID == 0 {
		// The command keeps the caller's groups, as under bwrap. The supervisor makes its calls with those.
		groups, err := os.Getgroups()
		if err != nil {
			return nil, fmt.Errorf("cannot read the caller's groups: %w", err)
		}
		spec.Process.User.GID = uint32(s.Policy.Host.GID)
		for _, group := range groups {
			spec.Process.User.AdditionalGids = append(spec.Process.User.AdditionalGids, uint32(group))
		}
	}
	if err := s.gaps.check(problems); err != nil {
		return nil, err
	}

	tool, err := findTool(s.Policy, "install the runc package", "runc", "crun")
	if err != nil {
		return nil, err
	}
	if filepath.Base(tool) == "crun" {
		avoidRecursionOnFiles(spec.Mounts)
	}
	config, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	bundle, err := s.privateDir()
	if err == nil {
		err = os.Mkdir(filepath.Join(bundle, spec.Root.Path), 0o755)
	}
	for _, file := range b.copies {
		if err == nil {
			err = file.writeUnder(filepath.Join(bundle, spec.Root.Path))
		}
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(bundle, "config.json"), config, 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write the OCI bundle: %w", err)
	}

	// The runtime takes a count of descriptors, and may give a gap among them to a file of its own.
	for i, file := range s.files.extra {
		if file == nil {
			s.files.extra[i] = s.files.extra[inner.StderrFD-3]
		}
	}
	launcher := exec.Command(tool, "--root", filepath.Join(bundle, "state"),
		"run", "--bundle", bundle, "--preserve-fds", strconv.Itoa(len(s.files.extra)), s.name+"-oci")
	launcher.Env = []string{}
	return launcher, nil
}

// avoidRecursionOnFiles gives binds of files plain options, which mean the same there. Before 1.16, as in
// Debian 12 and Ubuntu 24.04, crun can apply the recursive ones only to directories.
func avoidRecursionOnFiles(mounts []specs.Mount) {
	plain := map[string]string{"rro": "ro", "rnosuid": "nosuid", "rnodev": "nodev"}
	for i := range mounts {
		m := &mounts[i]
		if m.Type != "bind" {
			continue
		}
		var source unix.Statfs_t
		if info, err := os.Stat(m.Source); err != nil || info.IsDir() || unix.Statfs(m.Source, &source) != nil {
			continue
		}
		for j, option := range m.Options {
			m.Options[j] = cmp.Or(plain[option], option)
		}
		// Plain options replace those of the host's mount, which must not be lifted.
		for flag, option := range map[int64]string{unix.ST_RDONLY: "ro", unix.ST_NODEV: "nodev", unix.ST_NOEXEC: "noexec"} {
			if source.Flags&flag != 0 {
				m.Options = append(m.Options, option)
			}
		}
	}
}
