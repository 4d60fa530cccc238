package facts

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
)

func FuzzLines(f *testing.F) {
	f.Add("read_only /usr optional\nplatform linux program git read_write \"./a b\" by preset\ndeny ~/.ssh except ~/.ssh/config")
	f.Add("env A \"\"\nlimits.wall_time 1m0s\nlimits.memory 1GiB\nlimits.cpus 1.5\nloopback_ports 80\nallow_network false")
	f.Add("endpoint example.org tls true allow \"GET /\"\nsyscalls.call ioctl deny arg 1 equals 2\nexpect cannot read /etc")
	h := host.Host{OS: host.Linux, Root: "/project"}
	read := func(lines []string) Set {
		set := Set{}
		for _, line := range lines {
			set.Add(line)
		}
		return set
	}
	rewrite := func(set Set) (Set, error) {
		bodies, err := set.Bodies(h)
		written := Set{}
		for program, body := range bodies {
			for fact := range Of(body, h) {
				fact.When.Program = program
				written[fact] = true
			}
		}
		return written, err
	}
	f.Fuzz(func(t *testing.T, text string) {
		// A fact has several spellings, of which one is written.
		written, err := rewrite(read(strings.Split(text, "\n")))
		if err != nil {
			return
		}
		stored := read(written.Lines())
		if !maps.Equal(stored, written) {
			t.Fatalf("wrote %v, read %v", written, stored)
		}
		if again, err := rewrite(stored); err != nil || !slices.Equal(again.Lines(), written.Lines()) {
			t.Errorf("wrote %q, then %q, %v", written.Lines(), again.Lines(), err)
		}
	})
}
