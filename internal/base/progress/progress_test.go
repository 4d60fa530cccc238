package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDisplay(t *testing.T) {
	const late = patience + interval/2
	for name, c := range map[string]struct {
		work func(screen *strings.Builder)
		want string
	}{
		"quick work is not shown": {func(*strings.Builder) {
			task := Start("linting", 3)
			time.Sleep(patience - interval)
			task.Done()
		}, ""},
		"slow work is counted, and inner work is not": {func(*strings.Builder) {
			task, inner := Start("linting", 3), Start("searching", 0)
			time.Sleep(late)
			inner.Done()
			task.Step()
			time.Sleep(time.Second)
			task.Done()
		}, "<linting: 0 of 3 <linting: 1 of 3 <"},
		"other text gets a clean line": {func(screen *strings.Builder) {
			task := Start("searching", 0)
			time.Sleep(late)
			Aside(func() { screen.WriteString("warning\n") })
			time.Sleep(interval)
			task.Done()
		}, "<searching: 0 <warning\n<searching: 0 <"},
		"nothing follows the end of display": {func(*strings.Builder) {
			Start("linting", 1)
			time.Sleep(late)
			ShowOn(nil)
			Start("searching", 0)
		}, "<linting... <"},
		"a prompt is not drawn over": {func(screen *strings.Builder) {
			task := Announce("fetching")
			screen.WriteString("Password:")
			time.Sleep(time.Minute)
			task.Done()
		}, "<fetching... Password:<"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var screen strings.Builder
			ShowOn(&screen)
			c.work(&screen)
			time.Sleep(time.Minute)
			Aside(func() {
				if got := strings.ReplaceAll(screen.String(), eraseLine, "<"); got != c.want {
					t.Errorf("%s: got %q, want %q", name, got, c.want)
				}
			})
			ShowOn(nil)
		})
	}
}
