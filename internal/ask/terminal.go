package ask

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// resetScreen ends any escape sequence, hidden text or other character set that the command left in effect.
const resetScreen = "\x18\x1b[0m\x0f\x1b(B\x1b[?7h"

// OnTerminal asks on a terminal that delivers whole lines. Only a line that is exactly an answer
// counts, so neither stray typing nor the terminal's reply to an escape sequence says yes.
func OnTerminal(terminal io.ReadWriter, q Question) Answer {
	var offered []string
	for _, c := range q.choices() {
		if c.Answer == WholeDirectory {
			c.label = fmt.Sprintf("all of %q", q.Dir)
		}
		offered = append(offered, fmt.Sprintf("[%s] %s", c.key, c.label))
	}
	_, _ = fmt.Fprintf(terminal, "%s\ncordonc: %s\n  %s\n", resetScreen, q, strings.Join(offered, "  "))
	for lines := bufio.NewScanner(terminal); ; {
		if _, _ = io.WriteString(terminal, "  Allow? "); !lines.Scan() {
			_, _ = io.WriteString(terminal, "\n")
			return No
		}
		line := strings.ToLower(strings.TrimSpace(lines.Text()))
		for _, c := range q.choices() {
			if word, _, _ := strings.Cut(c.label, ","); line == c.key || line == word {
				return c.Answer
			}
		}
	}
}
