package main

import (
	"bytes"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// stdoutName stands for stdout where a flag takes a file to write.
const stdoutName = "-"

// destination is the value of -o.
type destination struct{ name string }

func addOutputFlag(cmd *cobra.Command) *destination {
	var d destination
	cmd.Flags().StringVarP(&d.name, "output", "o", "", "write to `FILE` rather than stdout")
	return &d
}

func (d destination) isStdout() bool { return d.name == "" || d.name == stdoutName }

// checkForPolicy refuses a file that would not be read as HCL, or whose text somebody wrote by hand.
// What the command itself writes starts with header.
func (d destination) checkForPolicy(command, header string) error {
	if d.isStdout() {
		return nil
	} else if !policyfile.HCL.Reads(d.name) {
		return fmt.Errorf("%s would not be read as HCL; name a file that ends in .hcl", d.name)
	}
	if info, err := os.Stat(d.name); err == nil && info.Size() > 0 {
		if saved, _ := policyfile.Read(d.name); !bytes.HasPrefix(saved, []byte(header)) {
			return fmt.Errorf("%s exists, and %s did not write it; remove it, or name another file", d.name, command)
		}
	}
	return nil
}

func (d destination) writePolicy(text []byte) error {
	if d.isStdout() {
		return printResult(text)
	}
	return atomicfile.Write(d.name, text, 0o644)
}
