package run

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// standInFiles returns the texts that the sandbox has in place of system files of the host's, by their paths without links.
func standInFiles(s *session) map[string]string {
	texts := map[string]string{}
	maps.Copy(texts, accountFiles(s.Policy))
	if s.network.namespace.gateway != nil {
		maps.Copy(texts, resolverFiles(s.Policy, s.backend.ownNetwork))
	}
	standIns := map[string]string{}
	for path, text := range texts {
		standIns[s.Policy.Follow(path).Path] = text
	}
	return standIns
}

// readSystemFile returns a file's text, if the sandbox has the host's own and cannot change it.
func readSystemFile(r *policy.Resolved, path string) (text string, shown bool) {
	view := r.Follow(path)
	if view.Access != policy.CanRead || view.Source != view.Path {
		return "", false
	}
	content, err := os.ReadFile(view.Source)
	return string(content), err == nil
}

// showStandIns has the sandbox show the stand-ins. It returns those that can be copied, and adds a mount to the plan for each of the rest.
func showStandIns(s *session, plan *enforce.Plan) (copies []fileCopy, err error) {
	standIns := standInFiles(s)
	// For a link, an OCI runtime would mount the host's file.
	for _, step := range plan.Steps {
		if step.Op != enforce.Symlink || len(standIns) == 0 || !paths.Within(step.Path, "/etc") {
			continue
		}
		if text, found := standIns[plan.Follow(step.Path).Path]; found {
			standIns[step.Path] = text
		}
	}
	for _, path := range slices.Sorted(maps.Keys(standIns)) {
		plan.Steps = slices.DeleteFunc(plan.Steps, func(step enforce.Step) bool { return step.Path == path })
		if !slices.ContainsFunc(plan.Steps, func(step enforce.Step) bool { return step.Op != enforce.Mkdir && paths.Within(path, step.Path) }) {
			source, err := sealedCopy(strings.NewReader(standIns[path]))
			if err != nil {
				return nil, fmt.Errorf("cannot write the sandbox's %s: %w", path, err)
			}
			s.files.handedOver = append(s.files.handedOver, source)
			copies = append(copies, fileCopy{path, 0o644, source})
			continue
		}
		dir, err := s.privateDir()
		if err != nil {
			return nil, err
		}
		name := filepath.Join(dir, filepath.Base(path))
		if err := os.WriteFile(name, []byte(standIns[path]), 0o644); err != nil {
			return nil, fmt.Errorf("cannot write the sandbox's %s: %w", path, err)
		}
		plan.Steps = append(plan.Steps, enforce.Step{Op: enforce.Bind, Path: path, Source: name, Builtin: true})
	}
	return copies, nil
}
