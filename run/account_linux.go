package run

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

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

// accountFiles returns the files that are to stand in for the host's, by the path that each replaces.
// There are none if /etc/passwd has the caller, or if the host has no name for the caller either.
func accountFiles(r *policy.Resolved) map[string]string {
	users, shown := readSystemFile(r, passwdFile)
	if !r.Baseline || !shown || listsID(users, r.Host.UID) {
		return nil
	}
	user := lookUpAccounts(r, "passwd", passwdFields, []int{r.Host.UID})
	if len(user) != 1 {
		return nil
	}
	texts := map[string]string{passwdFile: withAccounts(users, user)}

	if groups, shown := readSystemFile(r, groupFile); shown {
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
	return texts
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
