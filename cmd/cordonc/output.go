package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/progress"
	"github.com/cordonc/cordonc/lint"
)

// reportFormat is a form of a command's report.
type reportFormat string

const (
	textReport     reportFormat = "text"
	jsonReport     reportFormat = "json"
	sarifReport    reportFormat = "sarif"
	githubReport   reportFormat = "github"
	markdownReport reportFormat = "markdown"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// canDraw reports whether the stream is a terminal that takes escape sequences.
func canDraw(file *os.File) bool { return isTerminal(file) && os.Getenv("TERM") != "dumb" }

// styleOf says whether text for the stream may be coloured.
func styleOf(file *os.File) diag.Style {
	return diag.Style(canDraw(file) && os.Getenv("NO_COLOR") == "")
}

// report prints diagnostics on stderr.
func report(problems diag.List) {
	if len(problems) > 0 {
		progress.Aside(func() { fmt.Fprint(os.Stderr, problems.Text(styleOf(os.Stderr))) })
	}
}

// reportFailure says on stderr why cordonc could not do its job.
func reportFailure(err error) {
	if setup, placed := errors.AsType[*lint.SetupError](err); placed {
		report(setup.Problems)
		return
	}
	for line := range strings.Lines(err.Error()) {
		if line = strings.TrimSpace(line); line != "" {
			fmt.Fprintf(os.Stderr, "cordonc: %s\n", escape.Printable(line))
		}
	}
}

// printResult writes a command's result on stdout, and fails if it is cut short.
func printResult[T string | []byte](result T) (err error) {
	progress.Aside(func() { _, err = os.Stdout.Write([]byte(result)) })
	return err
}

// answer prints a result, unless rendering it has failed, and returns the status for a yes or a no.
func answer(text []byte, err error, no bool) error {
	if err == nil {
		err = printResult(text)
	}
	if err == nil && no {
		return answerIsNo
	}
	return err
}
