package escape

import "strings"

// MarkdownCode returns a code span, inside which Markdown takes nothing as markup, a link or a mention.
func MarkdownCode(text string) string {
	text = Printable(text)
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := "``"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + " " + text + " " + fence
}

// MarkdownText returns Markdown that has no link, and no image for a viewer to fetch.
func MarkdownText(text string) string {
	return strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "<", `\<`, "~", `\~`).Replace(Printable(text))
}
