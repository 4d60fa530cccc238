// Package gitrev reads files as they were at a revision of a git repository.
//
// It runs only git's plumbing, so no filter or hook runs and the work tree is left
// alone. Paths are those of the work tree: absolute, with no links in their directories.
// The files of a submodule count as missing.
package gitrev

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// maxBytes is more than any file that a policy may name. The rest of a larger one is dropped.
const maxBytes = 2 << 20

// Revision is one tree of a repository. It is not safe for concurrent use.
type Revision struct {
	ctx       context.Context
	top, tree string
	reader    *exec.Cmd
	requests  io.WriteCloser
	replies   *bufio.Reader
}

// Open finds a revision in the repository that holds dir.
func Open(ctx context.Context, dir, revision string) (*Revision, error) {
	r := &Revision{ctx: ctx, top: dir}
	top, err := r.git("rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	r.top = filepath.FromSlash(strings.TrimSuffix(top, "\n"))
	tree, err := r.git("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("the repository has no revision %q; a shallow clone may have to fetch it", revision)
	}
	r.tree = strings.TrimSpace(tree)

	r.reader = r.command("cat-file", "--batch", "--follow-symlinks")
	if r.requests, err = r.reader.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := r.reader.StdoutPipe()
	if err != nil {
		return nil, err
	}
	r.replies = bufio.NewReader(replies)
	return r, r.reader.Start()
}

// Close ends the process that reads files.
func (r *Revision) Close() error { return errors.Join(r.requests.Close(), r.reader.Wait()) }

func (r *Revision) command(args ...string) *exec.Cmd {
	return exec.CommandContext(r.ctx, "git", append([]string{"--literal-pathspecs", "-C", r.top}, args...)...)
}

func (r *Revision) git(args ...string) (string, error) {
	output, err := r.command(args...).Output()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		err = fmt.Errorf("git %s: %s", args[0], cmp.Or(string(bytes.TrimSpace(exit.Stderr)), exit.Error()))
	}
	return string(output), err
}

// Holds reports whether a path lies in the work tree.
func (r *Revision) Holds(path string) bool {
	_, err := r.name(path)
	return err == nil
}

// name returns what git calls a path.
func (r *Revision) name(path string) (string, error) {
	name, err := filepath.Rel(r.top, path)
	if err != nil || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s is outside the repository %s", path, r.top)
	}
	return filepath.ToSlash(name), nil
}

// Files returns the files at or under a path.
func (r *Revision) Files(path string) (files []string, err error) {
	name, err := r.name(path)
	if err != nil {
		return nil, err
	}
	listing, err := r.git("ls-tree", "-r", "-z", "--name-only", r.tree, "--", name)
	for file := range strings.FieldsFuncSeq(listing, func(c rune) bool { return c == 0 }) {
		files = append(files, filepath.Join(r.top, file))
	}
	return files, err
}

// ReadFile returns a file's content, following the links of the revision as far as they stay in it.
func (r *Revision) ReadFile(path string) ([]byte, error) {
	name, err := r.name(path)
	if err != nil {
		return nil, err
	} else if strings.ContainsAny(name, "\r\n") {
		return nil, errors.New("git cannot be asked for a name with a line break")
	}
	if _, err := fmt.Fprintf(r.requests, "%s:%s\n", r.tree, name); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := r.replies.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	// The header is "NAME missing", "ID TYPE SIZE", or "FAULT SIZE" for a link that leads to no file.
	fields := strings.Fields(header)
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil {
		return nil, fs.ErrNotExist
	}
	text := make([]byte, min(size, maxBytes))
	if _, err = io.ReadFull(r.replies, text); err == nil {
		_, err = r.replies.Discard(size - len(text) + 1)
	}
	switch kind := fields[len(fields)-2]; {
	case err != nil:
		return nil, fmt.Errorf("git cat-file: %w", err)
	case kind != "blob":
		return nil, fs.ErrNotExist
	}
	return text, nil
}
