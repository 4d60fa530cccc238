package lockfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/cordonc/cordonc/internal/base/interrupt"
	"github.com/cordonc/cordonc/internal/base/progress"
	"github.com/cordonc/cordonc/internal/git/gitrev"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// noRedirects keeps a server from sending git, with the user's credentials, to a repository that nobody allowed.
const noRedirects = "http.followRedirects=false"

// clone is a bare repository that contains what has been fetched. Nothing is checked out, so no filter or hook runs.
type clone struct {
	ctx context.Context
	dir string
	// release lets through an interrupt, which waits for the clone's removal.
	release func()
}

func newClone(ctx context.Context) (*clone, error) {
	ctx, release := interrupt.Hold(ctx)
	dir, err := os.MkdirTemp("", "cordonc-vendor-")
	if err != nil {
		release()
		return nil, err
	}
	c := &clone{ctx, dir, release}
	if _, err := c.git("init", "--quiet", "--bare", "--template="); err != nil {
		c.remove()
		return nil, err
	}
	return c, nil
}

func (c *clone) remove() {
	_ = os.RemoveAll(c.dir)
	c.release()
}

func (c *clone) git(args ...string) ([]byte, error) {
	cmd := exec.CommandContext(c.ctx, "git", append([]string{"--git-dir", c.dir, "-c", noRedirects}, args...)...)
	cmd.Env = append(gitrev.EnvForOtherRepository(), "GIT_ALLOW_PROTOCOL=https:ssh:file")
	var complaint bytes.Buffer
	if cmd.Stderr = &complaint; args[0] == "fetch" {
		// A helper such as ssh may outlive git, and keep its output open.
		cmd.WaitDelay = time.Second
	}
	output, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		first, _, _ := strings.Cut(strings.TrimSpace(complaint.String()), "\n")
		return nil, fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(first), err.Error()))
	}
	return output, nil
}

// fetch returns the commit that a revision stands for.
func (c *clone) fetch(url, revision string) (string, error) {
	defer progress.Announce("fetching with git").Done()
	if _, err := c.git("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, revision); err != nil {
		return "", err
	}
	commit, err := c.git("rev-parse", "--verify", "FETCH_HEAD^{commit}")
	return strings.TrimSpace(string(commit)), err
}

// file returns nil if the commit has no regular file of that name.
func (c *clone) file(commit, name string) ([]byte, error) {
	entry, err := c.git("--literal-pathspecs", "ls-tree", "--long", commit, "--", name)
	// The mode, type, object and size.
	fields := strings.Fields(string(entry))
	if err != nil || len(fields) < 4 || !strings.HasPrefix(fields[0], "100") {
		return nil, err
	}
	if size, err := strconv.Atoi(fields[3]); err != nil || size > policyfile.MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", name)
	}
	data, err := c.git("cat-file", "blob", fields[2])
	return append([]byte{}, data...), err
}

// rules lists the files of Rego under a directory. It refuses what could contain rules that it cannot reach.
func (c *clone) rules(commit, dir string) (names []string, err error) {
	listing, err := c.git("--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--", dir+"/")
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		fields, name, _ := strings.Cut(entry, "\t")
		switch isRule := policyfile.IsRuleName(name); {
		case strings.HasPrefix(fields, "160") || isRule && !strings.HasPrefix(fields, "100"):
			return nil, fmt.Errorf("%q is a link or a submodule, and neither is followed", name)
		case !isRule:
		case !remote.IsPlain(name):
			return nil, fmt.Errorf("the name %q is not plain UTF-8", name)
		case len(names) == MaxFiles:
			return nil, fmt.Errorf("%s has more than the limit of %d rules", dir, MaxFiles)
		default:
			names = append(names, name)
		}
	}
	return names, err
}
