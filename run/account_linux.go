package run

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// A user of LDAP, sssd or systemd-homed has a name only through a socket of the host's, which
// would tell of every other user too. So the sandbox gets account files with that one user added.

const (
	passwdFile = "/etc/passwd"
	groupFile  = "/etc/group"
	// accountTimeout keeps a directory server that is down from holding up the run.
	accountTimeout = 3 * time.Second
)

// The fields of a line in the account files.
const (
	nameField     = 0
	passwordField = 1
	idField       = 2
	membersField  = 3
	groupFields   = 4
	passwdFields  = 7
)

// accountFiles writes the files that are to stand in for the host's, and returns them by the path that each replaces.
// There are none if /etc/passwd has the caller, or if the host has no name for the caller either.
func accountFiles(s *session) (map[string]string, error) {
	r := s.Policy
	users, shown := readAccounts(r, passwdFile)
	if !r.Baseline || !shown || listsID(users, r.Host.UID) {
		return nil, nil
	}
	user := lookUpAccounts(r, "passwd", passwdFields, []int{r.Host.UID})
	if len(user) != 1 {
		return nil, nil
	}
	texts := map[string]string{passwdFile: withAccounts(users, user)}

	if groups, shown := readAccounts(r, groupFile); shown {
		ids, _ := os.Getgroups() // Without them the primary group still has a name.
		ids = append(ids, r.Host.GID)
		slices.Sort(ids)
		ids = slices.DeleteFunc(slices.Compact(ids), func(id int) bool { return listsID(groups, id) })
		own := lookUpAccounts(r, "group", groupFields, ids)
		for _, group := range own {
			group[membersField] = user[0][nameField]
		}
		texts[groupFile] = withAccounts(groups, own)
	}

	dir, err := s.privateDir()
	if err != nil {
		return nil, err
	}
	standIns := map[string]string{}
	for path, text := range texts {
		name := filepath.Join(dir, filepath.Base(path))
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			return nil, fmt.Errorf("cannot write the sandbox's %s: %w", path, err)
		}
		standIns[r.Follow(path).Path] = name
	}
	return standIns, nil
}

// readAccounts returns an account file, if the sandbox has the host's own and cannot change it.
func readAccounts(r *policy.Resolved, path string) (text string, shown bool) {
	view := r.Follow(path)
	if view.Access != policy.CanRead || view.Source != view.Path {
		return "", false
	}
	content, err := os.ReadFile(view.Source)
	return string(content), err == nil
}

func listsID(accounts string, id int) bool {
	wanted := strconv.Itoa(id)
	for line := range strings.Lines(accounts) {
		if fields := strings.SplitN(line, ":", idField+2); len(fields) > idField && fields[idField] == wanted {
			return true
		}
	}
	return false
}

// lookUpAccounts asks getent, because only the C library can load the host's name services. It returns the entries found.
func lookUpAccounts(r *policy.Resolved, database string, fields int, ids []int) (entries [][]string) {
	getent, err := findTool(r, "", "getent")
	if err != nil || len(ids) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), accountTimeout)
	defer cancel()
	lookup := exec.CommandContext(ctx, getent, database)
	lookup.WaitDelay = accountTimeout
	for _, id := range ids {
		lookup.Args = append(lookup.Args, strconv.Itoa(id))
	}
	output, _ := lookup.Output() // It fails if one of the ids has no name, and still prints the rest.
	for line := range strings.Lines(string(output)) {
		line, whole := strings.CutSuffix(line, "\n")
		if entry := strings.Split(line, ":"); whole && len(entry) == fields {
			entry[passwordField] = "x" // NIS has the hash here.
			entries = append(entries, entry)
		}
	}
	return entries
}

func withAccounts(text string, entries [][]string) string {
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	for _, entry := range entries {
		text += strings.Join(entry, ":") + "\n"
	}
	return text
}

// mountAccountFiles has the plan show the stand-ins in place of the host's files.
func mountAccountFiles(s *session, plan *enforce.Plan) error {
	standIns, err := accountFiles(s)
	for _, path := range slices.Sorted(maps.Keys(standIns)) {
		plan.Steps = slices.DeleteFunc(plan.Steps, func(step enforce.Step) bool { return step.Path == path })
		plan.Steps = append(plan.Steps, enforce.Step{Op: enforce.Bind, Path: path, Source: standIns[path], Builtin: true})
	}
	return err
}
