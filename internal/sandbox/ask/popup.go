package ask

import (
	"context"
	"fmt"
	"html"
	"os/exec"
	"path/filepath"
	"strings"
)

// InPopup asks through zenity or kdialog, whichever the tool is. Each prints what was picked from a list.
func InPopup(ctx context.Context, tool string, q Question) Answer {
	text := q.String()
	if q.Dir != "" {
		text += fmt.Sprintf("\nThe directory is %q", q.Dir)
	}
	// Both take markup, and undo backslash escapes.
	text = strings.ReplaceAll(html.EscapeString(text), `\`, "&#92;")

	args := []string{"--title=cordonc", "--list", "--text=" + text, "--column=Key", "--column=Allow?", "--hide-column=1"}
	if filepath.Base(tool) == "kdialog" {
		args = []string{"--title", "cordonc", "--menu", "<qt>" + strings.ReplaceAll(text, "\n", "<br>") + "</qt>"}
	}
	// No comes first, for an Enter that was meant for another window.
	choices := q.choices()
	choices[0], choices[1] = choices[1], choices[0]
	for _, c := range choices {
		args = append(args, c.key, c.label)
	}
	output, err := exec.CommandContext(ctx, tool, args...).Output()
	for _, c := range choices {
		if err == nil && strings.TrimSpace(string(output)) == c.key {
			return c.Answer
		}
	}
	return No
}
