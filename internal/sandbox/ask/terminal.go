package ask

import (
	"context"
	"fmt"
	"strings"
)

// Dialog shows a question and a prompt, and returns the line that the user then types.
type Dialog interface {
	Ask(ctx context.Context, question, prompt string) (line string, err error)
}

// OnTerminal asks until a line is exactly an answer, so that stray typing does not say yes.
func OnTerminal(ctx context.Context, dialog Dialog, q Question) Answer {
	var offered []string
	for _, c := range q.choices() {
		if c.Answer == WholeDirectory {
			c.label = fmt.Sprintf("all of %q", q.Dir)
		}
		offered = append(offered, fmt.Sprintf("[%s] %s", c.key, c.label))
	}
	question := fmt.Sprintf("cordonc: %s\n  %s\n", q, strings.Join(offered, "  "))
	for {
		line, err := dialog.Ask(ctx, question, "  Allow? ")
		if err != nil {
			return No
		}
		for _, c := range q.choices() {
			if word, _, _ := strings.Cut(c.label, ","); strings.EqualFold(line, c.key) || strings.EqualFold(line, word) {
				return c.Answer
			}
		}
	}
}
