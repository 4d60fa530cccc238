// Command library shows the Go API: it compiles a policy file, then runs a command under it.
//
//	library POLICY CMD...
package main

import (
	"context"
	"log"
	"os"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/run"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: library POLICY CMD...")
	}
	ctx, source, command := context.Background(), cordonc.Source{Files: os.Args[1:2]}, os.Args[2:]

	filter, err := cordonc.Build(ctx, source, cordonc.BuildOptions{Target: compile.Seccomp, Format: cordonc.BPF, Command: command})
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("the syscall filter takes %d bytes", len(filter.Bytes))

	resolved, warnings, err := cordonc.Prepare(ctx, source, command)
	if err != nil {
		log.Fatal(err)
	}
	if len(warnings) > 0 {
		log.Print(warnings)
	}
	cmd := run.CommandContext(ctx, resolved, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = cmd.Run()
	if problems := run.Explain(err); len(problems) > 0 {
		log.Print(problems)
	}
	os.Exit(run.Status(err))
}
