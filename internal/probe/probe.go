// Package probe finds out what a process can reach, and changes nothing.
//
// A program that imports the package and is started as [reexec.FileProbe] reads a
// JSON list of attempts, prints their results, and ends before its main runs.
package probe

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/cordonc/cordonc/internal/base/reexec"
)

// Op is what an attempt does with a file.
type Op string

// The operations. Only regular files and directories are opened: opening a device or a FIFO has effects.
const (
	Find  Op = "find"
	Read  Op = "read"
	Write Op = "write"
)

// Attempt is one thing to try.
type Attempt struct {
	Op   Op
	Path string
}

// Result identifies the file that an attempt reached, so that a mask or
// scratch space is not taken for the real one. It is empty if the attempt failed.
type Result string

func init() { reexec.FileProbe.Main(serve) }

func serve() (status int) {
	var attempts []Attempt
	err := json.NewDecoder(os.Stdin).Decode(&attempts)
	results := make([]Result, len(attempts))
	for i, attempt := range attempts {
		results[i] = attempt.Try()
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(results)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}
