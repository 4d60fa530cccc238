package main

import (
	"context"
	"path/filepath"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// draftChecker resolves and lints the policy that learn or import is writing, as if it were saved as file.
type draftChecker struct {
	ctx     context.Context
	host    host.Host
	file    string
	config  string
	command []string
}

// newDraftChecker refuses a file in a directory that does not exist, before anything runs.
func newDraftChecker(ctx context.Context, output destination, command []string) (c draftChecker, err error) {
	c = draftChecker{ctx: ctx, command: command}
	if c.host, err = host.Local(); err != nil {
		return c, err
	}
	name := lists.Either(output.isStdout(), "policy.hcl", output.name)
	dir, err := filepath.Abs(filepath.Dir(name))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	c.file = filepath.Join(dir, filepath.Base(name))
	return c, err
}

func (c draftChecker) source(text []byte) cordonc.Source {
	return cordonc.Source{Files: []string{c.file}, Config: c.config, ReadFile: func(name string) ([]byte, error) {
		if name == c.file {
			return text, nil
		}
		return policyfile.Read(name)
	}}
}

func (c draftChecker) resolve(source cordonc.Source) (*policy.Resolved, error) {
	loaded, err := cordonc.Load(source, c.host)
	if err != nil {
		return nil, err
	}
	resolved, problems := loaded.Resolve(c.command, policy.SearchShallow)
	return resolved, problems.Err()
}

func (c draftChecker) Resolve(text []byte) (*policy.Resolved, error) {
	return c.resolve(c.source(text))
}

func (c draftChecker) Lint(text []byte) (diag.List, error) {
	return cordonc.Check(c.ctx, c.source(text))
}
