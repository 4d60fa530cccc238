package golden

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
)

// programMark separates a policy's name from a program's in the name of a golden.
const programMark = "@"

// build returns the text of each golden, by its file name.
func build(ctx context.Context, builder *cordonc.Builder, policyFile, config string) (map[string]string, error) {
	if strings.Contains(nameOf(policyFile), programMark) {
		return nil, fmt.Errorf("%s cannot have goldens: in their names, %q stands before a program", policyFile, programMark)
	}
	source := cordonc.Source{Files: []string{policyFile}, Config: config}
	settings, err := source.Settings()
	if err != nil {
		return nil, err
	}
	built := map[string]string{}
	for _, target := range settings.GoldenTargets {
		options := cordonc.BuildOptions{Target: target, AnyProgram: true, Host: cordonc.HostOptions{Portable: true}}
		launches := []string{""}
		for i := 0; i < len(launches); i++ {
			name := nameOf(policyFile)
			if program := launches[i]; program != "" {
				options.Command, name = []string{program}, name+programMark+url.QueryEscape(program)
			}
			output, err := builder.Build(ctx, source, options)
			if problems, refused := errors.AsType[diag.List](err); refused {
				output.Bytes, err = gapReport(problems)
			}
			if err != nil {
				return nil, err
			}
			if i == 0 {
				launches = append(launches, output.Programs...)
			}
			built[name+"."+string(target)] = string(output.Bytes)
		}
	}
	return built, nil
}

// gapReport returns the text that stands in for an output with gaps, or else the errors that are not gaps.
func gapReport(problems diag.List) ([]byte, error) {
	if err := slices.DeleteFunc(slices.Clone(problems), func(d diag.Diagnostic) bool { return d.Gap }).Err(); err != nil {
		return nil, err
	}
	var report bytes.Buffer
	for _, gap := range problems {
		if gap.Gap {
			fmt.Fprintf(&report, "gap %s\n  %s: %s\n", gap.Code, gap.At.Brief(), escape.Printable(gap.Message))
			for _, related := range gap.Related {
				fmt.Fprintf(&report, "  %s: %s\n", related.At.Brief(), escape.Printable(related.Message))
			}
		}
	}
	return report.Bytes(), nil
}
