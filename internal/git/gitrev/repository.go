package gitrev

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// maxBytes is more than any file that a policy may name. The rest of a larger one is dropped.
const maxBytes = 2 << 20

// repository runs git in the top repository or in one submodule.
type repository struct {
	ctx         context.Context
	dir         string
	isSubmodule bool

	// reader starts with the first blob, and answers one request at a time.
	reading  sync.Mutex
	reader   *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

// submodule returns the repository that is checked out at a path, or nil.
func (r *repository) submodule(path string) *repository {
	if target, err := filepath.EvalSymlinks(path); err != nil || target != path {
		return nil
	} else if _, err := os.Stat(filepath.Join(path, ".git")); err != nil {
		return nil
	}
	return &repository{ctx: r.ctx, dir: path, isSubmodule: true}
}

func (r *repository) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, "git", append([]string{"--no-replace-objects", "-c", "core.useReplaceRefs=false", "-c", "core.fsmonitor=", "-C", r.dir}, args...)...)
	if r.isSubmodule {
		cmd.Env = append(EnvForOtherRepository(), "GIT_DIR="+filepath.Join(r.dir, ".git"), "GIT_WORK_TREE="+r.dir)
	}
	return cmd
}

// EnvForOtherRepository returns this process's variables without those that git sets in a hook for the hook's own repository.
func EnvForOtherRepository() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
	})
}

func (r *repository) git(args ...string) (string, error) {
	output, err := r.command(args...).Output()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		err = fmt.Errorf("git %s: %s", args[0], cmp.Or(string(bytes.TrimSpace(exit.Stderr)), exit.Error()))
	}
	return string(output), err
}

func records(listing string) iter.Seq[string] {
	return strings.FieldsFuncSeq(listing, func(c rune) bool { return c == 0 })
}

// list runs a command that prints three fields, a tab and a name for each entry. It returns the fields by path.
func (r *repository) list(args ...string) (map[string][]string, error) {
	listing, err := r.git(args...)
	if err != nil {
		return nil, err
	}
	listed := map[string][]string{}
	for record := range records(listing) {
		fields, name, _ := strings.Cut(record, "\t")
		// A tree that git would not check out can name ".." or ".".
		if path := filepath.Join(r.dir, name); filepath.IsLocal(name) && path != r.dir {
			listed[path] = strings.Fields(fields)
		}
	}
	return listed, nil
}

func (r *repository) startReader() (err error) {
	reader := r.command("cat-file", "--batch")
	if r.requests, err = reader.StdinPipe(); err != nil {
		return err
	}
	replies, err := reader.StdoutPipe()
	if err == nil {
		err = reader.Start()
	}
	if err == nil {
		r.reader, r.replies = reader, bufio.NewReader(replies)
	}
	return err
}

func (r *repository) close() error {
	if r.reader == nil {
		return nil
	}
	return errors.Join(r.requests.Close(), r.reader.Wait())
}

func (r *repository) blob(id string) ([]byte, error) {
	r.reading.Lock()
	defer r.reading.Unlock()
	if r.reader == nil {
		if err := r.startReader(); err != nil {
			return nil, err
		}
	}
	if _, err := fmt.Fprintln(r.requests, id); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	header, err := r.replies.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	var size int
	if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
		return nil, fmt.Errorf("git cat-file: %s", strings.TrimSpace(header))
	}
	text := make([]byte, min(size, maxBytes))
	if _, err = io.ReadFull(r.replies, text); err == nil {
		_, err = r.replies.Discard(size - len(text) + 1)
	}
	if err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	return text, nil
}
