package vm

import (
	"bufio"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

// tally counts tests by their verdict.
type tally map[string]int

// These are the lines of -test.v that go tool test2json reads too.
var (
	headingLine = regexp.MustCompile(`^=== [A-Z]+ +(\S*)`)
	verdictLine = regexp.MustCompile(`^( *)--- (PASS|FAIL|SKIP): (\S+)`)
)

func awaitBoot(t *testing.T, console *bufio.Scanner) {
	var log strings.Builder
	for console.Scan() {
		if console.Text() == booted {
			return
		}
		log.WriteString(console.Text() + "\n")
	}
	t.Fatalf("the guest did not boot:\n%s", &log)
}

// follow reads a step's output to its end, and shows all of a script's and that of the tests that fail.
func follow(t *testing.T, s step, console *bufio.Scanner, count tally) {
	start, logs, current := time.Now(), map[string]string{}, ""
	for console.Scan() {
		line := console.Text()
		if status, ended := strings.CutPrefix(line, endOfStep); ended {
			verdict := "PASS"
			if status != "0" {
				verdict = "FAIL"
				t.Fail()
			}
			if status != "0" && status != "1" && current != "" {
				fmt.Fprintf(t.Output(), "status %s during %s\n", status, current)
			}
			if s.pkg == "" {
				count[verdict]++
			}
			fmt.Fprintf(t.Output(), "%s %s (%s)\n", verdict, s.name(), time.Since(start).Round(time.Second))
			return
		}
		switch heading, verdict := headingLine.FindStringSubmatch(line), verdictLine.FindStringSubmatch(line); {
		case s.pkg == "":
			fmt.Fprintln(t.Output(), line)
		case heading != nil:
			current = heading[1]
		case verdict != nil:
			if isSubtest := verdict[1] != ""; !isSubtest {
				count[verdict[2]]++
			}
			if verdict[2] == "FAIL" {
				fmt.Fprint(t.Output(), line, "\n", logs[verdict[3]])
			}
		case strings.HasPrefix(line, " "):
			logs[current] += line + "\n"
		case line != "" && line != "PASS" && line != "FAIL":
			fmt.Fprintln(t.Output(), line)
		}
	}
	t.Fatalf("the guest stopped during %s", s.name())
}
