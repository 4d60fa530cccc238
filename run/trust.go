//go:build linux || darwin

package run

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/trust"
	"github.com/cordonc/cordonc/policy"
)

// trustFiles are the certificates that the runner writes for the command.
type trustFiles struct {
	*session
	// own is the CA of the run's endpoints, if they have one.
	own trust.Bundle
	// dir is chosen for the first file. contents has each file by its path.
	dir      string
	contents map[string][]byte
	bundles  map[string]trust.Bundle
	err      error
}

// provideTrust has the command trust the certificates that the caller's variables name, and those of own.
// It may add a grant to the session's policy.
func provideTrust(s *session, own trust.Bundle) error {
	r := s.Policy
	reachesHosts := r.Network.Shared() || r.Network.Proxied() || len(r.Network.LoopbackPorts) > 0 || r.Policy.AsksForHosts()
	if own == nil && (!r.Baseline || !reachesHosts) {
		return nil
	}
	t := &trustFiles{session: s, own: own, contents: map[string][]byte{}, bundles: map[string]trust.Bundle{}}
	if own == nil {
		t.carryFiles()
	} else {
		t.extendFiles()
	}
	t.carryDirs()
	return t.write()
}

// carryFiles gives each of the caller's variables its own file, or a copy of the certificates if the sandbox hides that.
func (t *trustFiles) carryFiles() {
	for _, variable := range trust.Variables {
		path := t.callersValue(variable.Name)
		if path == "" {
			continue
		}
		if path = absolute(path, t.Policy.Host.Cwd); t.shows(path) {
			setEnv(t.session, variable.Name, path)
		} else if bundle := t.read(variable.Name, path); bundle != nil {
			setEnv(t.session, variable.Name, t.add(variable.Name+".crt", bundle.PEM()))
		}
	}
}

// extendFiles gives every program a file with what it would have trusted, and the run's own CA.
func (t *trustFiles) extendFiles() {
	general := t.named(trust.FileVariable)
	if general == nil {
		general, _ = trust.Read(trust.SystemFile()) // A system may have none.
	}
	for _, dir := range filepath.SplitList(t.callersValue(trust.DirVariable)) {
		found, _ := trust.Read(dir) // OpenSSL, too, passes over what it cannot read.
		general = trust.Join(general, found)
	}
	general = trust.Join(general, t.own)
	generalFile, ownFile := t.add("bundle.crt", general.PEM()), t.add("endpoints.crt", t.own.PEM())
	for _, variable := range trust.Variables {
		if named := t.named(variable.Name); named != nil && variable.Name != trust.FileVariable {
			setEnv(t.session, variable.Name, t.add(variable.Name+".crt", trust.Join(named, t.own).PEM()))
		} else if also := t.named(variable.AlsoFrom); also != nil {
			setEnv(t.session, variable.Name, t.add(variable.Name+".crt", trust.Join(general, also).PEM()))
		} else if !variable.Optional {
			setEnv(t.session, variable.Name, lists.Either(variable.Adds, ownFile, generalFile))
		}
	}
	addJavaOptions(t.session, `-Djavax.net.ssl.trustStore="`+t.add("java.jks", general.JavaStore())+`"`)
}

// carryDirs is carryFiles for the variable that lists directories.
func (t *trustFiles) carryDirs() {
	dirs := filepath.SplitList(t.callersValue(trust.DirVariable))
	if len(dirs) == 0 {
		return
	}
	for i := range dirs {
		if dirs[i] = absolute(dirs[i], t.Policy.Host.Cwd); t.shows(dirs[i]) {
			continue
		}
		for name, bundle := range trust.ReadDir(dirs[i]) {
			dirs[i] = filepath.Dir(t.add(filepath.Join(fmt.Sprint("dir", i), name), bundle.PEM()))
		}
	}
	setEnv(t.session, trust.DirVariable, strings.Join(dirs, string(filepath.ListSeparator)))
}

// shows reports whether the command can read the host's file at a path.
func (t *trustFiles) shows(path string) bool {
	view := t.Policy.Follow(path)
	return view.Access >= policy.CanRead && view.Source == paths.Real(path)
}

// callersValue returns "" for a variable that the policy sets or unsets. What a preset sets, it has from the caller's settings.
func (t *trustFiles) callersValue(variable string) string {
	set := t.Policy.Environment.Set
	switch i := slices.IndexFunc(set, func(v policy.EnvVar) bool { return v.Name == variable }); {
	case i >= 0:
		return lists.Either(set[i].At.InPreset(), set[i].Value, "")
	case unsetsEnv(t.Policy, variable):
		return ""
	}
	return t.Policy.Host.Env[variable]
}

// named returns the certificates that a variable names: in a file of the host's for the caller, and of the sandbox's for the policy.
func (t *trustFiles) named(variable string) trust.Bundle {
	if path := t.callersValue(variable); path != "" {
		return t.read(variable, absolute(path, t.Policy.Host.Cwd))
	} else if setsEnv(t.Policy, variable) {
		if view := t.Policy.Follow(absolute(envValue(t.spec.Env, variable), t.spec.Dir)); view.Access >= policy.CanRead && view.Source != "" {
			return t.read(variable, view.Source)
		}
	}
	return nil
}

func (t *trustFiles) read(variable, path string) trust.Bundle {
	bundle, known := t.bundles[path]
	if !known {
		var err error
		if bundle, err = trust.Read(path); err != nil {
			t.warn(diag.Warningf(diag.Range{}, "the command does not get the certificates of %s, from %s: %v", variable, path, err))
		}
		t.bundles[path] = bundle
	}
	return bundle
}

// add returns the path that a file will have. Files with the same content share one, unless their directory is what counts.
func (t *trustFiles) add(name string, content []byte) string {
	if t.dir == "" && t.err == nil {
		t.dir, t.err = runnersDir(t.name+"-trust", func(dir string) bool {
			return t.Policy.WithRunnerDir(dir).Look(filepath.Join(dir, name)).Access == policy.CanRead
		})
	}
	for path, other := range t.contents {
		if filepath.Dir(name) == "." && filepath.Dir(path) == t.dir && slices.Equal(content, other) {
			return path
		}
	}
	path := filepath.Join(t.dir, name)
	t.contents[path] = content
	return path
}

func (t *trustFiles) write() error {
	if len(t.contents) == 0 {
		return nil
	} else if t.err != nil {
		return setupError("set XDG_RUNTIME_DIR to a directory that the policy does not deny", "cannot give the command its certificates: %v and left open by the policy", t.err)
	}
	_, err := t.temporaryDir(t.dir)
	for path, content := range t.contents {
		if err == nil {
			err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o400))
		}
	}
	if err != nil {
		return setupError("", "cannot give the command its certificates: %v", err)
	}
	t.Policy = t.Policy.WithRunnerDir(t.dir)
	return nil
}
