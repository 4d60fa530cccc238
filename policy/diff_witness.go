package policy

import (
	"path"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// fileCause groups gained files by the lines that decide them. Each group is reported as one change.
type fileCause struct {
	fromAt, toAt diag.Range
	gained       abilities
	// grant tells apart the entries of one place, such as those that a function returns.
	grant, rule string
}

func (w *fileWalk) report(here walkPos) {
	cause := fileCause{gained: here.gained}
	var allowing View
	for _, grant := range here.to.grants {
		if view, some := here.to.through(grant, here.path); some&here.gained != 0 && view.Access > allowing.Access {
			allowing = view
		}
	}
	cause.toAt, cause.grant = allowing.Grant.At, allowing.Grant.Path
	if covering, _ := w.from.enclosing(here.path); covering != nil && covering.Origin != FromBaseline {
		cause.fromAt = covering.At
	}
	for _, grant := range here.from.grants {
		view, _ := here.from.through(grant, here.path)
		if _, unruled := (pathState{}).through(grant, here.path); view.Rule != nil && unruled&here.gained != 0 {
			cause.fromAt, cause.rule, cause.grant = view.Rule.Entry.At, view.Rule.String(), ""
			if allowing.Exception != nil {
				cause.toAt = allowing.Exception.Entry.At
			}
		}
	}
	key, example := cause, w.example(here)
	fromBaseline := key.rule == "" && allowing.Grant.Origin == FromBaseline && key.fromAt.File == nil
	// What the baseline or one line of a preset shows would crowd out the rest.
	if fromBaseline {
		key = fileCause{gained: here.gained}
	} else if allowing.Grant.Origin == FromPreset && here.gained == mayRead {
		key.grant = ""
	}
	// A rule that has an example of writing needs none of reading.
	stronger := key
	stronger.gained |= mayWrite | mayKeepBooks
	if _, known := w.reported[stronger]; known && key.rule != "" {
		return
	}
	if index, known := w.reported[key]; known {
		if key.rule == "" && key.grant == "" {
			w.changes[index].More++
		}
		return
	}
	w.reported[key] = len(w.changes)

	verb, action := "read", Reading
	switch {
	case here.gained&mayDial != 0:
		verb, action = "connect to the socket", Connecting
	case here.gained&mayDrive != 0:
		verb, action = "use the device", Writing
	case here.gained&(mayWrite|mayKeepBooks) == mayKeepBooks:
		verb = lists.Either(here.gained&mayRead != 0, "read and ", "") + "record git's branches and new remotes in"
	case here.gained&^mayKeepBooks == mayWrite:
		verb, action = "write", Writing
	case here.gained&mayWrite != 0:
		verb, action = "read and write", Writing
	}
	shown := w.shorten(example)
	if grant := allowing.Grant; grant.Renames() && paths.Within(example, grant.Source) {
		shown += ", as " + w.shorten(paths.Rebase(example, grant.Source, grant.Path))
	}
	change := w.gain(cause.fromAt, cause.toAt, "%s %s", verb, shown)
	change.FromBaseline = fromBaseline
	// No question tells bookkeeping from reading.
	if here.gained != mayKeepBooks {
		change.Witness = Question{action, Path{Text: example}}
	}
}

// example turns a path of samples into a witness with real names, on which the policies still differ.
func (w *fileWalk) example(here walkPos) (spelled string) {
	for spelled = range spellings(here.path, "x", "example") {
		if spelled == here.path || path.Clean(spelled) == spelled &&
			w.to.pathStateAt(spelled).abilities(spelled)&^w.from.pathStateAt(spelled).abilities(spelled) == here.gained {
			break
		}
	}
	return spelled
}
