package oci

import (
	"fmt"
	"slices"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
)

func mounts(plan *enforce.Plan) (all []specs.Mount) {
	for _, step := range plan.StepsWithoutLinks() {
		all = append(all, mountsFor(step, plan)...)
	}
	// A runtime hands the options that it does not know to the file system. A bind ignores them,
	// and would be writable, but any other refuses them. "rnosuid" is as old as "rro", so with it
	// on one such mount a runtime that lacks both does not start.
	if i := slices.IndexFunc(all, func(m specs.Mount) bool { return m.Type != "bind" }); i >= 0 {
		all[i].Options = append(all[i].Options, "rnosuid")
	}
	return all
}

func bind(source, destination string, options ...string) specs.Mount {
	return specs.Mount{Destination: destination, Type: "bind", Source: source, Options: append([]string{"rbind"}, options...)}
}

func tmpfs(destination string, options ...string) specs.Mount {
	return specs.Mount{Destination: destination, Type: "tmpfs", Source: "tmpfs", Options: append([]string{"nosuid"}, options...)}
}

// readOnly applies to every mount under a bind. Plain "ro" covers only the top one.
func readOnly(source, destination string) specs.Mount {
	return bind(source, destination, "rro", "rnosuid", "rnodev")
}

func mountsFor(step enforce.Step, plan *enforce.Plan) (list []specs.Mount) {
	if step.Optional {
		if kind, _ := plan.Host.Files.Kind(step.Source); kind == host.Missing {
			return nil
		}
	}
	// The runtime creates a missing destination, on the host, but stops at a missing source.
	if step.Covers != "" && step.Covers != step.Source {
		list = append(list, readOnly(step.Covers, step.Path))
	}
	switch step.Op {
	case enforce.Bind:
		if !step.Writable {
			return append(list, readOnly(step.Source, step.Path))
		}
		return append(list, bind(step.Source, step.Path, "rnosuid", "rnodev"))
	case enforce.BindDevice:
		return append(list, bind(step.Source, step.Path, "rnosuid"))
	case enforce.Tmpfs:
		mount := tmpfs(step.Path, "nodev", fmt.Sprintf("mode=%04o", uint32(step.Mode)))
		if size := plan.Limits.TmpfsSize.Value; !step.Writable {
			mount.Options = append(mount.Options, "ro")
		} else if size > 0 {
			mount.Options = append(mount.Options, fmt.Sprintf("size=%d", size))
		}
		return append(list, mount)
	case enforce.HideFile:
		// Unlike maskedPaths, this fails a write rather than swallowing it, and is never skipped.
		return append(list, readOnly("/dev/null", step.Path))
	case enforce.Proc:
		return []specs.Mount{{Destination: step.Path, Type: "proc", Source: "proc", Options: []string{"nosuid", "nodev", "noexec"}}}
	case enforce.Dev:
		return []specs.Mount{
			tmpfs(step.Path, "mode=0755", "ro"),
			{Destination: step.Path + "/pts", Type: "devpts", Source: "devpts", Options: []string{"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620"}},
		}
	case enforce.Unexpanded:
		return []specs.Mount{readOnly(enforce.UnexpandedSource(step), step.Path)}
	}
	// A pin is the bind above, and the runtime makes the working directory itself.
	return list
}
