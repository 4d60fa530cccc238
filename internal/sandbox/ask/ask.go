// Package ask puts questions about access to the user, and remembers the answers for a run.
//
// Whatever goes wrong, and when there is nobody to ask, the answer is no.
package ask

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"sync"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// Needs is a set of kinds of access.
type Needs uint8

// The kinds of access.
const (
	Read Needs = 1 << iota
	Write
	Connect
)

// Question asks for access to one file or host.
type Question struct {
	// Program is the file that the asking process runs. It is empty for a host.
	Program string
	// Action completes "wants to".
	Action string
	// Subject is a path without links, or HOST:PORT.
	Subject string
	Needs   Needs
	// Dir is the directory that the user may open up as a whole. It is empty for a host.
	Dir string
	// Keepable is true if the answer can be saved.
	Keepable bool
}

// String quotes every name, so that none can pass for part of the question.
func (q Question) String() string {
	program := "The command"
	if q.Program != "" {
		program = strconv.Quote(q.Program)
	}
	return fmt.Sprintf("%s wants to %s %q", program, q.Action, q.Subject)
}

// Answer is what the user says.
type Answer uint8

// The answers.
const (
	No Answer = iota
	Yes
	WholeDirectory
	Always
)

// Prompt waits for the user's answer, or until ctx is done.
type Prompt func(ctx context.Context, q Question) Answer

// Memory stores a run's answers. It is safe for concurrent use, and asks one question at a time.
type Memory struct {
	Prompt Prompt
	// Keepable reports whether an answer of "always" can be saved.
	Keepable func(Question) bool

	asking sync.Mutex

	mutex                   sync.RWMutex
	allowed, refused, trees map[string]Needs
	kept, declined          []Question
}

// Recall returns those of the needs that are still open, and whether the user has refused one of them.
func (m *Memory) Recall(subject string, needs Needs) (open Needs, refused bool) {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	open = needs &^ m.allowed[subject]
	if len(m.trees) > 0 && path.IsAbs(subject) {
		for dir := range paths.Upward(subject) {
			open &^= m.trees[dir]
		}
	}
	no := m.refused[subject]
	return open, open&no&^bothRefused != 0 || open == Read|Write && no&bothRefused != 0
}

// bothRefused records a no to a question for Read|Write, which is not a no to either alone.
const bothRefused Needs = 1 << 7

// Allow records access that needs no question.
func (m *Memory) Allow(subject string, needs Needs) { m.record(&m.allowed, subject, needs) }

func (m *Memory) record(set *map[string]Needs, subject string, needs Needs) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if *set == nil {
		*set = map[string]Needs{}
	}
	(*set)[subject] |= needs
}

// Ask reports whether the access is allowed, and asks unless the user has answered already.
func (m *Memory) Ask(ctx context.Context, q Question) bool {
	// What has been answered does not wait behind another question.
	if open, refused := m.Recall(q.Subject, q.Needs); open == 0 || refused {
		return !refused
	}
	m.asking.Lock()
	defer m.asking.Unlock()
	if open, refused := m.Recall(q.Subject, q.Needs); open == 0 || refused || ctx.Err() != nil {
		return open == 0
	}
	q.Keepable = m.Keepable != nil && m.Keepable(q)
	switch answer := m.Prompt(ctx, q); {
	case ctx.Err() != nil:
		return false
	case answer == No:
		m.declined = append(m.declined, q)
		if q.Needs == Read|Write {
			q.Needs = bothRefused
		}
		m.record(&m.refused, q.Subject, q.Needs)
		return false
	case answer == WholeDirectory:
		m.record(&m.trees, q.Dir, q.Needs)
	case answer == Always:
		m.kept = append(m.kept, q)
	}
	m.Allow(q.Subject, q.Needs)
	return true
}

// Results returns the questions that were answered "always", and those answered no.
func (m *Memory) Results() (kept, declined []Question) {
	m.asking.Lock()
	defer m.asking.Unlock()
	return slices.Clone(m.kept), slices.Clone(m.declined)
}

// choice is an answer as it is offered.
type choice struct {
	Answer
	key, label string
}

func (q Question) choices() []choice {
	choices := []choice{{Yes, "y", "yes, for this run"}, {No, "n", "no"}}
	if q.Dir != "" {
		choices = append(choices, choice{WholeDirectory, "d", "the whole directory"})
	}
	if q.Keepable {
		choices = append(choices, choice{Always, "a", "always"})
	}
	return choices
}
