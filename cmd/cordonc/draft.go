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

// draftJudge resolves and lints the policy that learn or import is writing, as if it were saved as file.
type draftJudge struct {
	ctx     context.Context
	host    host.Host
	file    string
	config  string
	command []string
}

// newDraftJudge refuses a file in a directory that does not exist, before anything runs.
func newDraftJudge(ctx context.Context, output destination, command []string) (j draftJudge, err error) {
	j = draftJudge{ctx: ctx, command: command}
	if j.host, err = host.Local(); err != nil {
		return j, err
	}
	name := lists.Either(output.isStdout(), "policy.hcl", output.name)
	dir, err := filepath.Abs(filepath.Dir(name))
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	j.file = filepath.Join(dir, filepath.Base(name))
	return j, err
}

func (j draftJudge) source(text []byte) cordonc.Source {
	return cordonc.Source{Files: []string{j.file}, Config: j.config, ReadFile: func(name string) ([]byte, error) {
		if name == j.file {
			return text, nil
		}
		return policyfile.Read(name)
	}}
}

func (j draftJudge) resolve(source cordonc.Source) (*policy.Resolved, error) {
	loaded, err := cordonc.Load(source, j.host)
	if err != nil {
		return nil, err
	}
	resolved, problems := loaded.Resolve(j.command, policy.SearchShallow)
	return resolved, problems.Err()
}

func (j draftJudge) Resolve(text []byte) (*policy.Resolved, error) { return j.resolve(j.source(text)) }

func (j draftJudge) Lint(text []byte) (diag.List, error) { return cordonc.Check(j.ctx, j.source(text)) }
