package supervise

import (
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/policy"
)

// openExcludes gives "git add" its info/exclude with the denied files added. Otherwise git would stop at the first that it cannot read.
// They are listed by name: a pattern would need its exceptions, and those would override the user's own ignore file.
func (w *worker) openExcludes() error {
	if args := gitArguments(w.call.thread); len(args) == 0 || args[0] != "add" || w.call.has(unix.O_PATH) {
		return w.serve()
	}
	p, err := w.find(w.call.at, w.call.followsLast())
	// Git has moved to the top of the work tree.
	top, topErr := w.find(operand{unix.AT_FDCWD, "."}, true)
	if err != nil || topErr != nil || p.kind != unix.S_IFREG || p.mount == nil || top.mount == nil || !w.readsUnasked(&p) || !w.readsUnasked(&top) {
		return w.serve()
	}
	denied := w.deniedNames(&top)
	if denied == "" {
		return w.serve()
	}
	fd, err := w.reopen(p.file, unix.O_RDONLY)
	if err != nil {
		return err
	}
	own := os.NewFile(uintptr(fd), p.path)
	defer own.Close()
	const largest = 1 << 20
	text, err := io.ReadAll(io.LimitReader(own, largest))
	if err != nil || len(text) == largest {
		return w.serve()
	}
	if fd, err = w.openStandIn(string(text) + denied); err != nil {
		return err
	}
	return w.give(fd)
}

func (w *worker) readsUnasked(p *place) bool {
	view := w.look(p)
	return view.Access > policy.NoAccess && !view.Asks()
}

// deniedNames returns a line of gitignore(5) for each denied file near the top of a tree.
func (w *worker) deniedNames(top *place) string {
	type directory struct {
		name   string
		cursor policy.RuleCursor
	}
	var lines strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	left := 20_000 // Git passes over ignored trees, which can be far larger than the rest.
	for pending := []directory{{"", w.Policy.Cursor(top.path)}}; len(pending) > 0 && left > 0; pending = pending[1:] {
		dir := pending[0]
		fd, err := w.openPath(top.file, "."+dir.name, unix.O_DIRECTORY, unix.RESOLVE_BENEATH)
		if err != nil {
			continue
		}
		_ = eachEntry(fd, ".", func(_ int, entry fs.DirEntry) error {
			name, cursor := dir.name+"/"+entry.Name(), dir.cursor.Child(entry.Name())
			switch rule := cursor.Protection(false); {
			case rule != nil && rule.Effect == policy.EffectDeny:
				if !entry.IsDir() || cursor.Sealed() {
					lines.WriteString("\n" + escape.Replace(name))
				}
			case entry.IsDir() && entry.Name() != ".git" && !cursor.Settled():
				pending = append(pending, directory{name, cursor})
			}
			if left--; left == 0 {
				return fs.SkipAll
			}
			return nil
		})
		_ = unix.Close(fd)
	}
	return lines.String()
}
