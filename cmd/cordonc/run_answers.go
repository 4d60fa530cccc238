package main

import (
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// keepAnswers has answers of "always" saved in the last of the files that can contain them.
func keepAnswers(cmd *run.Cmd, files []string) {
	if !cmd.Policy.Policy.Ask.Block.On {
		return
	}
	for _, name := range slices.Backward(files) {
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || policyfile.Cordon.Reads(name) {
			continue
		}
		cmd.KeepsHosts = policyfile.HCL.Reads(name)
		cmd.Keep = func(answers policy.Policy) error {
			text, err := policyfile.Read(name)
			if err == nil {
				text, err = lang.WithAnswers(name, text, answers, path.Base(cmd.Args[0]))
			}
			if err == nil {
				err = atomicfile.Write(name, text, 0o644)
			}
			if err != nil {
				return fmt.Errorf("cannot save your answers in %s: %w", name, err)
			}
			fmt.Fprintf(os.Stderr, "cordonc: saved your answers in %s\n", escape.Printable(name))
			return nil
		}
		return
	}
}
