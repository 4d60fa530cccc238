package serve

import (
	"strings"
	"testing"
)

func TestBotNames(t *testing.T) {
	for scripts, want := range map[string]string{
		"/p/a.js /p/b/index.js /p/c/d.exs":          "a b d",
		"/p/alice/bot.js /p/bob/bot.js /p/c/d.js":   "alice/bot bob/bot d",
		"/p/alice/bot/index.js /p/bob/Bot.exs":      "alice/bot bob/Bot",
		"/p/bot.js /p/a/src/bot.js /p/b/src/bot.js": "bot a/src/bot b/src/bot",
		"/a/bot.js /b/bot.js":                       "a/bot b/bot",
		"/p/a.js /p/a/index.js":                     `two scripts have the name "a": /p/a.js and /p/a/index.js`,
		"/p/a/bot.js /p/b/bot.js /p/A.js":           `the bots "a/bot" and "A" would share URLs and files; rename /p/a/bot.js or /p/A.js`,
		"/p/...js":                                  "/p/...js gives its bot no name",
		"/p/a.js /index.js":                         "/index.js gives its bot no name",
	} {
		names, err := BotNames(strings.Fields(scripts))
		got := strings.Join(names, " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", scripts, got, want)
		}
	}
}
