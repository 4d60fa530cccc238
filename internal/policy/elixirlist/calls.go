package elixirlist

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/internal/policy/elixirrule"
)

// LocalCall reads "name" or "name/arity". Validation judges the result.
func LocalCall(module, text string) elixirrule.Call {
	if i := strings.LastIndexByte(text, '/'); i > 0 {
		if arity, err := strconv.ParseUint(text[i+1:], 10, 8); err == nil {
			return elixirrule.Call{Module: module, Name: text[:i], Arity: int(arity)}
		}
	}
	return elixirrule.Call{Module: module, Name: text, Arity: elixirrule.AnyArity}
}

// ParseCall reads "Module", "Module.name" or "Module.name/arity".
func ParseCall(text string) elixirrule.Call {
	if i := strings.LastIndexByte(text, '.'); i > 0 && i+1 < len(text) && !isAlias(text[i+1:]) {
		return LocalCall(text[:i], text[i+1:])
	}
	return LocalCall(text, "")
}

func covers(c, other elixirrule.Call) bool {
	return c.Module == other.Module && (c.Name == "" || c.Name == other.Name && (c.Arity == elixirrule.AnyArity || c.Arity == other.Arity))
}

// twin returns the function that does the same and raises, or the other way round.
func twin(c elixirrule.Call) elixirrule.Call {
	if plain, raises := strings.CutSuffix(c.Name, "!"); raises {
		c.Name = plain
	} else if c.Name != "" {
		c.Name += "!"
	}
	return c
}

// Compare orders calls by module, name and arity.
func Compare(c, other elixirrule.Call) int {
	return cmp.Or(cmp.Compare(c.Module, other.Module), cmp.Compare(c.Name, other.Name), cmp.Compare(c.Arity, other.Arity))
}

// IsModule takes one spelling for each module, so that none has a second name with another taint.
func IsModule(text string) bool {
	if erlang, ok := strings.CutPrefix(text, ":"); ok {
		return isWord(erlang) && !isAlias(erlang)
	}
	parts := strings.Split(text, ".")
	return parts[0] != "Elixir" && !slices.ContainsFunc(parts, func(part string) bool { return !isAlias(part) })
}

func isAlias(text string) bool { return isWord(text) && 'A' <= text[0] && text[0] <= 'Z' }

func isWord(text string) bool {
	const maxAtom = 200
	return text != "" && len(text) <= maxAtom && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}

// IsFunction reports whether the text can name a function.
func IsFunction(name string) bool { return isWord(strings.TrimRight(name, "?!")) && !isAlias(name) }
