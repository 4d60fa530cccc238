package facts

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// words writes or reads the words of a fact. One function describes an entry for both directions, so they cannot disagree.
type words struct {
	reading, failed bool
	// rest is what has been written, or what is left to read.
	rest string
	// root is the directory at which relative paths start.
	root string
	// at is the place of what is read.
	at diag.Range
}

// word is a value, in quotes unless it is plain.
func word[T ~string](w *words, value *T) {
	if !w.reading {
		text := string(*value)
		if quoted := strconv.Quote(text); text == "" || strings.Contains(text, " ") || quoted[1:len(quoted)-1] != text {
			text = quoted
		}
		w.rest += " " + text
		return
	}
	text, rest, _ := strings.Cut(w.rest, " ")
	w.failed = w.failed || text == ""
	if strings.HasPrefix(text, `"`) {
		quoted, err := strconv.QuotedPrefix(w.rest)
		text, _ = strconv.Unquote(quoted)
		rest, w.failed = strings.TrimPrefix(w.rest[len(quoted):], " "), w.failed || err != nil
	}
	*value, w.rest = T(text), rest
}

// has writes a keyword if present is true, or reads it if it comes next. It reports whether the fact has it.
func (w *words) has(keyword string, present bool) bool {
	if w.reading {
		next, _, _ := strings.Cut(w.rest, " ")
		present = next == keyword
	}
	if present {
		word(w, &keyword)
	}
	return present
}

func (w *words) flag(keyword string, value *bool) { *value = w.has(keyword, *value) }

// named is a value after its keyword, or nothing if it is empty.
func named[T ~string](w *words, keyword string, value *T) {
	if w.has(keyword, *value != "") {
		word(w, value)
	}
}

// repeated is each element after the keyword, sorted.
func repeated[T any](w *words, keyword string, list *[]T, describe func(*words, *T)) {
	if w.reading {
		for w.has(keyword, false) {
			var element T
			describe(w, &element)
			*list = append(*list, element)
		}
		return
	}
	var written []string
	for _, element := range *list {
		one := words{root: w.root}
		describe(&one, &element)
		written = append(written, " "+keyword+one.rest)
	}
	slices.Sort(written)
	w.rest += strings.Join(slices.Compact(written), "")
}

// number is written as it prints: a count, a size or a duration.
func number[T ~int | ~int64 | ~uint16](w *words, value *T) {
	text := fmt.Sprint(*value)
	if word(w, &text); !w.reading {
		return
	}
	var n int64
	var err error
	switch any(*value).(type) {
	case time.Duration:
		var d time.Duration
		d, err = time.ParseDuration(text)
		n = int64(d)
	case policy.MilliCPUs:
		var cpus float64
		cpus, err = strconv.ParseFloat(text, 64)
		n = int64(math.Round(cpus * float64(policy.OneCPU)))
	case policy.Bytes:
		var size uint64
		size, err = humanize.ParseBytes(text)
		n = int64(size)
	default:
		n, err = strconv.ParseInt(text, 10, 64)
	}
	*value, w.failed = T(n), w.failed || err != nil
}

// oneOf is the name of one of the given values.
func oneOf[T any](w *words, value *T, values ...T) {
	text := fmt.Sprint(*value)
	if word(w, &text); !w.reading {
		return
	}
	if i := slices.IndexFunc(values, func(v T) bool { return fmt.Sprint(v) == text }); i >= 0 {
		*value = values[i]
	} else {
		w.failed = true
	}
}

func (w *words) condition(when *policy.Condition) {
	named(w, "platform", &when.Platform)
	named(w, "program", &when.Program)
}

func (w *words) name(n *diag.Name) {
	word(w, &n.Text)
	n.At = w.at
}

// path keeps a relative path relative: on the reference host alone, "." and /project are the same.
func (w *words) path(p *policy.Path) {
	text, dir := policy.Path{Text: p.Text}.String(), ""
	if p.IsRelative() && p.Dir != w.root {
		dir = p.Dir
	}
	word(w, &text)
	named(w, "in", &dir)
	w.flag("optional", &p.Optional)
	w.flag("ensure_dir", &p.Ensure)
	if named(w, "file", &p.Seed.Name); p.Seed.Name != "" {
		word(w, &p.Seed.Text)
	}
	if w.reading {
		p.Text, p.Dir, p.At = text, dir, w.at
		if dir == "" {
			p.Dir = w.root
		}
	}
}
