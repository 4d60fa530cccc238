package conformance

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/oci"
	"github.com/cordonc/cordonc/compile/systemd"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// rig runs the probe in real sandboxes, as one user.
type rig struct {
	*testing.T
	user     testenv.User
	target   compile.Target
	enforcer string
	probe    string
	host     host.Host
	baseline policy.Policy
	// supervised is true to start the sandbox as run does, and not from an emitted file.
	supervised bool
	// search is how far a supervised run looks for matches at its start.
	search     policy.Search
	scriptKind scriptKind
	// tamper changes each plan before it is emitted.
	tamper func(*enforce.Plan)
}

func newRig(t *testing.T, target compile.Target, user testenv.User) rig {
	t.Helper()
	r := rig{T: t, user: user, target: target, probe: testenv.Dir(t) + "/probe", tamper: func(*enforce.Plan) {}}
	switch target {
	case compile.Bwrap:
		r.enforcer = testenv.Tool(t, "bwrap")
	case compile.OCI:
		r.enforcer = testenv.OCIRuntime(t)
	}
	// Go builds the test where only its owner can reach it.
	r.check(exec.Command("install", "-m", "755", os.Args[0], r.probe).Run())
	var err error
	r.host, err = host.Local()
	r.check(err)
	r.host.UID, r.host.GID, r.host.Cwd, r.host.Home = user.UID, user.GID, "/", "/nonexistent"
	r.baseline, err = lang.NewLoader(lang.Options{Host: r.host}).Baseline(false)
	r.check(err)
	r.baseline = r.baseline.Select(policy.Condition{Platform: host.Linux})
	// An image would stand in for a grant of the baseline's.
	probeOrigin := lists.Either(target == compile.Docker, policy.FromPreset, policy.FromBaseline)
	r.baseline.Grants = append(r.baseline.Grants, policy.Grant{Kind: policy.ReadOnly, Path: policy.Path{Text: r.probe}, Origin: probeOrigin})
	return r
}

func (r rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// withoutPrivateTmp leaves what the policy does not grant without any grant, rather than in scratch space.
func (r rig) withoutPrivateTmp() rig {
	r.baseline.Grants = slices.DeleteFunc(slices.Clone(r.baseline.Grants), func(grant policy.Grant) bool { return grant.Path.Text == "/tmp" })
	return r
}

func (r rig) newDir() string {
	dir := testenv.Dir(r.T)
	r.check(os.Chown(dir, r.user.UID, r.user.GID))
	return dir
}

// plan returns an error if the policy is refused for anything but gaps.
func (r rig) plan(p policy.Policy) (*enforce.Plan, diag.List, error) {
	resolved, problems := policy.Resolve(p, r.host, policy.ResolveOptions{Baseline: r.baseline})
	if err := append(problems, resolved.Missing()...).Err(); err != nil {
		return nil, nil, err
	}
	planned, problems := enforce.NewPlan(resolved)
	if r.supervised {
		problems = withoutExcuses(problems)
	}
	return planned, problems, errorsButGaps(problems)
}

func errorsButGaps(problems diag.List) error {
	return slices.DeleteFunc(slices.Clone(problems), func(d diag.Diagnostic) bool { return d.Gap }).Err()
}

func (r rig) accepts(p policy.Policy, files host.FS) bool {
	r.host.Files = files
	planned, _, err := r.plan(p)
	if err == nil && r.supervised {
		// With no mount over a denied directory, a grant inside it needs a place to be mounted.
		_, problems := enforce.ByName{Writes: true, Reads: true}.Plan(planned.Resolved)
		err = errorsButGaps(problems)
	}
	if err == nil && r.target == compile.Systemd {
		// A unit cannot hold every name.
		_, problems := systemd.Readable(planned, compile.Launch{})
		err = errorsButGaps(problems)
	}
	return err == nil && (r.scriptKind != portableScript || !grantsCrossLinks(planned.Resolved))
}

// run starts the emitted file as a user would, and has the probe make the attempts in it.
func (r rig) run(planned *enforce.Plan, attempts []attempt) (outcomes []outcome, warnings diag.List, err error) {
	r.tamper(planned)
	if r.target == compile.Systemd {
		return r.runAsService(planned, attempts)
	}
	dir, command := r.newDir(), []string{r.probe, probeArgument}
	defer os.RemoveAll(dir)
	var cmd *exec.Cmd
	if r.supervised {
		cmd = r.runner(planned, dir, probeArgument)
	} else if r.target == compile.Bwrap {
		r.check(os.WriteFile(dir+"/sandbox.sh", r.script(planned, command), 0o644))
		cmd = r.user.Command("sh", "sandbox.sh")
	} else if r.target == compile.Docker {
		cmd, warnings = r.container(planned.Resolved, dir, command)
	} else {
		spec, problems := oci.JSON(planned, command)
		r.check(errors.Join(problems.Err(), os.WriteFile(dir+"/config.json", spec, 0o644), os.Mkdir(dir+"/rootfs", 0o755), os.Chown(dir+"/rootfs", r.user.UID, r.user.GID)))
		warnings = problems
		cmd = r.user.Command(r.enforcer, "--root", dir+"/state", "run", filepath.Base(dir))
	}
	var in, out, messages bytes.Buffer
	r.check(gob.NewEncoder(&in).Encode(attempts))
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, &in, &out, &messages
	if err := cmd.Run(); err != nil {
		return nil, nil, fmt.Errorf("%w: %s", err, &messages)
	}
	err = gob.NewDecoder(&out).Decode(&outcomes)
	return outcomes, warnings, err
}
