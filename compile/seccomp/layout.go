package seccomp

import (
	"math"
	"slices"
)

// instruction is a struct sock_filter.
type instruction struct {
	code                opcode
	skipTrue, skipFalse uint8
	k                   uint32
	onNumber            bool
}

// layout writes a program back to front. Jumps go only forward, so the distance
// to a target is then known by the time that a jump to it is written.
type layout struct {
	reversed []instruction
	// own is where each node is, and nearest where the last jump to it or copy of it is.
	own, nearest map[*node]int
}

func layOut(first *node) []instruction {
	l := layout{own: map[*node]int{}, nearest: map[*node]int{}}
	l.place(first)
	slices.Reverse(l.reversed)
	return l.reversed
}

func (l *layout) place(n *node) {
	if _, placed := l.own[n]; placed {
		return
	}
	in := instruction{code: n.code, k: n.k, onNumber: n.onNumber}
	switch {
	case n.yes != nil:
		l.place(n.yes)
		l.place(n.no)
		// One short of the limit, since a relay for the other target may come between.
		l.bringWithin(n.yes, math.MaxUint8-1)
		l.bringWithin(n.no, math.MaxUint8)
		in.skipTrue, in.skipFalse = uint8(l.distance(n.yes)), uint8(l.distance(n.no))
	case n.no != nil:
		l.place(n.no)
		l.bringWithin(n.no, 0)
	}
	l.own[n] = len(l.reversed)
	l.write(n, in)
}

func (l *layout) write(n *node, in instruction) {
	l.nearest[n] = len(l.reversed)
	l.reversed = append(l.reversed, in)
}

// distance is how many instructions the next one written must skip to reach n.
func (l *layout) distance(n *node) int { return len(l.reversed) - 1 - l.nearest[n] }

// bringWithin relays to a node that is out of reach: by a copy if it returns, else by a long jump.
func (l *layout) bringWithin(n *node, reach int) {
	switch {
	case l.distance(n) <= reach:
	case n.code == opReturn:
		l.write(n, instruction{code: opReturn, k: n.k})
	default:
		l.write(n, instruction{code: opJump, k: uint32(len(l.reversed) - 1 - l.own[n])})
	}
}
