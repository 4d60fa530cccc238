package docker

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/container"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// option is one of docker run's, with its value if it takes one.
type option struct{ flag, value string }

// options returns those that both engines spell alike, apart from the mounts.
func (s service) options() []option {
	list := []option{
		{"--read-only", ""}, {"--cap-drop", "ALL"}, {"--security-opt", "no-new-privileges"}, {"--no-healthcheck", ""},
		{"--ipc", "none"}, {"--cgroupns", "private"}, {"--network", lists.Either(s.bridged(), "bridge", "none")},
	}
	add := func(wanted bool, flag, value string) {
		if wanted {
			list = append(list, option{flag, value})
		}
	}
	for _, port := range s.Ports {
		add(true, "--publish", published(port))
	}
	add(s.needsInit(), "--init", "")
	add(s.Dir != "", "--workdir", s.Dir)
	for _, name := range s.Passed {
		add(!isPattern(name), "--env", name.Text)
	}
	for _, variable := range s.Environment.Set {
		add(true, "--env", variable.Name+"="+variable.Value)
	}
	memory := strconv.FormatInt(int64(s.Limits.Memory.Value), 10)
	add(s.Limits.Memory.Value > 0, "--memory", memory)
	// This one counts memory and swap together.
	add(s.Limits.Memory.Value > 0, "--memory-swap", memory)
	add(s.Limits.Processes.Value > 0, "--pids-limit", fmt.Sprint(s.Limits.Processes.Value))
	add(s.Limits.CPUs.Value > 0, "--cpus", s.Limits.CPUs.Value.String())
	for _, limit := range s.ulimits() {
		add(true, "--ulimit", fmt.Sprintf("%s=%d:%[2]d", limit.name, limit.value))
	}
	return list
}

// mountOption returns a mount without the parts that depend on the engine.
// A bind is a --mount, since --volume would create a source that is missing.
func (s service) mountOption(m container.Mount) option {
	switch m.Op {
	case enforce.Tmpfs:
		return option{"--tmpfs", s.tmpfs(m)}
	case enforce.BindDevice:
		return option{"--device", device(m)}
	}
	return option{"--mount", "type=bind," + csvField("source="+source(m)) + "," + csvField("target="+m.Path) + lists.Either(m.Writable, "", ",readonly")}
}

// csvField quotes a part of --mount, which the engines read as a record of CSV.
func csvField(text string) string {
	if !strings.ContainsAny(text, ",\"\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

// Readable returns the script's options, one on a line. It leaves out the filter, which is the output of the seccomp target.
func Readable(r *policy.Resolved, launch compile.Launch) ([]byte, diag.List) {
	s, problems := newService(r, launch)
	var out strings.Builder
	write := func(o option, note string) {
		out.WriteString(o.flag + lists.Either(o.value == "", "", " "+strconv.Quote(o.value)) + note + "\n")
	}
	for _, o := range s.options() {
		write(o, "")
	}
	for _, name := range slices.DeleteFunc(slices.Clone(s.Passed), func(name diag.Name) bool { return !isPattern(name) }) {
		write(option{"--env", name.Text}, " for each match")
	}
	for _, m := range s.Mounts {
		write(s.mountOption(m), lists.Either(m.Optional, " if it exists", ""))
	}
	return []byte(out.String()), problems
}
