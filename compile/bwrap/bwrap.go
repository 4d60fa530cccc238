// Package bwrap turns a plan into bubblewrap's options, and writes them as a
// script or as JSON. It never inspects the host, so equal plans give equal output.
//
// The options need bubblewrap 0.5 or later, and 0.7 if tmpfs_size is set.
package bwrap

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
)

// MaxArguments is how many arguments bwrap takes, the command's included.
const MaxArguments = 9000

// descriptorLinks are the links into /proc that bwrap makes in /dev.
var descriptorLinks = []string{"/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"}

// Option is one of bwrap's options with its values, and any that only modify it.
type Option struct {
	Args []string
	// Why names the entry that calls for the option.
	Why string
}

// Invocation is the part of bwrap's arguments that the script, the JSON and cordonc run share.
type Invocation struct {
	Plan *enforce.Plan
	// Options set up the namespaces and the files. The filter, session, directory and environment
	// are left to each user of the invocation, who has a way of their own to set them.
	Options []Option
	// firstMount is where the options for files start.
	firstMount int
}

// Compile returns the invocation that carries out a plan.
func Compile(plan *enforce.Plan) (Invocation, diag.List) {
	i := Invocation{Plan: plan}
	add := func(why string, args ...string) { i.Options = append(i.Options, Option{args, why}) }

	add("", "--unshare-all")
	if plan.AllowNetwork {
		add("allow_network, "+plan.Policy.AllowNetwork.At.Brief(), "--share-net")
	}
	add("", "--die-with-parent")
	// Without this, root keeps its capabilities and can undo every mount.
	add("", "--cap-drop", "ALL")

	i.firstMount = len(i.Options)
	var problems diag.List
	for _, step := range plan.Steps {
		add(step.Why, stepArgs(step, plan)...)
		if step.Op != enforce.HideFile || !slices.Contains(descriptorLinks, step.Path) {
			continue
		}
		if rule := plan.Look(step.Path).Rule; rule != nil {
			problems.Add(diag.Errorf(rule.Entry.At, "bwrap cannot hide %s, which is a link", step.Path).
				WithHint("remove the entry: the link leads only to what the command has open already"))
		}
	}
	for _, step := range plan.Steps {
		if step.Sealed() && step.Path != "/" {
			add("", "--remount-ro", step.Path)
		}
	}
	if !slices.ContainsFunc(plan.Steps, func(step enforce.Step) bool { return step.Path == "/" && !step.Sealed() }) {
		add("", "--remount-ro", "/")
	}
	return i, append(problems, i.checkLength(0)...)
}

func stepArgs(step enforce.Step, plan *enforce.Plan) []string {
	try := ""
	if step.Optional {
		try = "-try"
	}
	switch step.Op {
	case enforce.Bind:
		if step.Writable {
			return []string{"--bind" + try, step.Source, step.Path}
		}
		return []string{"--ro-bind" + try, step.Source, step.Path}
	case enforce.BindDevice:
		return []string{"--dev-bind" + try, step.Source, step.Path}
	case enforce.Tmpfs:
		var args []string
		if step.Mode != enforce.ScratchMode {
			args = []string{"--perms", fmt.Sprintf("%04o", uint32(step.Mode))}
		}
		if size := plan.Limits.TmpfsSize.Value; size > 0 && step.Writable {
			args = append(args, "--size", strconv.FormatInt(int64(size), 10))
		}
		return append(args, "--tmpfs", step.Path)
	case enforce.HideFile:
		// A bind has no working devices, so opening this one fails.
		return []string{"--ro-bind", "/dev/null", step.Path}
	case enforce.Proc:
		return []string{"--proc", step.Path}
	case enforce.Dev:
		return []string{"--dev", step.Path}
	case enforce.Symlink:
		return []string{"--symlink", step.Source, step.Path}
	case enforce.Mkdir:
		return []string{"--dir", step.Path}
	case enforce.Pin:
		// A tmpfs is far quicker to mount than a bind.
		return []string{"--tmpfs", step.Path}
	}
	return []string{"--ro-bind", enforce.UnexpandedSource(step), step.Path}
}

// Args returns the options as one list.
func (i Invocation) Args() (args []string) {
	for _, option := range i.Options {
		args = append(args, option.Args...)
	}
	return args
}

// checkLength reports an invocation that bwrap would refuse once it has more arguments.
func (i Invocation) checkLength(more int) diag.List {
	// Room for the session, the directory, the filter and the usual variables.
	const reserved = 40
	count := len(i.Args()) + more + reserved
	if count <= MaxArguments {
		return nil
	}
	mounts := map[string]int{}
	var largest string
	for _, option := range i.Options {
		if mounts[option.Why]++; option.Why != "" && (largest == "" || mounts[option.Why] > mounts[largest]) {
			largest = option.Why
		}
	}
	problem := diag.Errorf(diag.Range{}, "the policy needs %d mounts and %d arguments, and bwrap takes at most %d arguments", len(i.Plan.Steps), count, MaxArguments).
		WithHint("grant or deny a directory in place of the many paths in it")
	problem.Detail = fmt.Sprintf("the most, %d, come from %s", mounts[largest], largest)
	return diag.List{problem}
}

// setenv returns the options that set variables.
func setenv(name, value string) Option { return Option{Args: []string{"--setenv", name, value}} }
