package requestmatch

import (
	"errors"
	"slices"
	"strings"
	"unicode"
)

// glob is a rule's path as an automaton, whose states are its indexes. It ends with globEnd.
type glob []rune

const (
	globEnd rune = -1 - iota
	// inSegment is "*".
	inSegment
	// beforeSegments and inSegments are "/**": nothing, or a slash and then anything.
	beforeSegments
	inSegments
)

type letterCase bool

const exactCase, anyCase letterCase = false, true

func (c letterCase) equal(a, b rune) bool { return a == b || c == anyCase && fold(a) == fold(b) }

func fold(char rune) rune { return unicode.ToLower(unicode.ToUpper(char)) }

func compileGlob(reading string) (g glob, err error) {
	for _, segment := range strings.Split(reading, "/")[1:] {
		if segment == "**" {
			g = append(g, beforeSegments, inSegments)
			continue
		} else if strings.Contains(segment, "**") {
			return nil, errors.New(`"**" is not a whole segment`)
		}
		for _, char := range "/" + segment {
			if char == '*' {
				char = inSegment
			}
			g = append(g, char)
		}
	}
	return append(g, globEnd), nil
}

// enter adds a state, and those that follow it without a character.
func (g glob) enter(states []int, state int) []int {
	for !slices.Contains(states, state) {
		switch states = append(states, state); g[state] {
		case inSegment, inSegments:
			state++
		case beforeSegments:
			state += 2
		}
	}
	return states
}

// step appends to next the states that a character leads to.
func (g glob) step(next, states []int, char rune, letters letterCase) []int {
	for _, state := range states {
		switch want := g[state]; {
		case want == inSegments, want == inSegment && char != '/':
			next = g.enter(next, state)
		case want == beforeSegments && char == '/', want >= 0 && letters.equal(want, char):
			next = g.enter(next, state+1)
		}
	}
	return next
}

func (g glob) accepts(states []int) bool { return slices.Contains(states, len(g)-1) }

func (g glob) matches(reading string, letters letterCase) bool {
	states, spare := g.enter(make([]int, 0, 8), 0), make([]int, 0, 8)
	for _, char := range reading {
		if states, spare = g.step(spare[:0], states, char, letters), states; len(states) == 0 {
			return false
		}
	}
	return g.accepts(states)
}
