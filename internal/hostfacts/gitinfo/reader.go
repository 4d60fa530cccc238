package gitinfo

import (
	"fmt"
	"path"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// What one reader takes in all. A sandbox may have written the files, to keep a later run busy.
const (
	maxFiles      = 4096
	maxConditions = 1000
	maxSettings   = 200_000
	maxTotalText  = 2 * maxText
	maxTotalPath  = 512 << 10
)

// reader reads configuration files within those limits. After its first error it finds nothing more.
type reader struct {
	host                              host.Host
	parsed                            map[string]config
	settings, text, paths, conditions int
	err                               error
}

func newReader(h host.Host) *reader { return &reader{host: h, parsed: map[string]config{}} }

func (r *reader) charge(used *int, amount, limit int, file, unit string) {
	if *used += amount; *used > limit && r.err == nil {
		r.err = fmt.Errorf("with %s, git's configuration has more than the limit of %d %s", file, limit, unit)
	}
}

// config returns the settings of one file.
func (r *reader) config(file string) config {
	settings, known := r.parsed[file]
	if !known && r.err == nil {
		found, kind, _ := policy.RealPath(r.host, file)
		text, err := read(r.host, found)
		if err != nil && (kind == host.File || kind == host.Pipe) {
			r.err = err
		}
		settings = parseConfig(string(text))
		r.parsed[file] = settings
		r.charge(&r.text, len(text), maxTotalText, file, "bytes")
	}
	if r.charge(&r.settings, 1+len(settings), maxSettings, file, "settings"); r.err != nil {
		return nil
	}
	return settings
}

// named returns the paths that a value in file may name, starting from dir.
func (r *reader) named(file, dir, value string) []string {
	if r.charge(&r.paths, len(dir)+len(value), maxTotalPath, file, "bytes of paths"); r.err != nil {
		return nil
	}
	return expand(r.host, dir, value)
}

// included returns the files that an include in file may name.
func (r *reader) included(file string, s setting) []string {
	if r.err != nil {
		return nil
	}
	dir, _ := path.Split(file)
	return r.named(file, follow(r.host, "/", dir), s.value)
}
