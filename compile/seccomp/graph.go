package seccomp

import (
	"cmp"
	"math"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// opcode is a classic BPF operation on the accumulator and a constant.
type opcode uint16

const (
	opLoad    opcode = 0x20
	opAnd     opcode = 0x54
	opJump    opcode = 0x05
	opEqual   opcode = 0x15
	opAtLeast opcode = 0x35
	opAnyBit  opcode = 0x45
	opReturn  opcode = 0x06
)

// Offsets in struct seccomp_data. An argument takes 8 bytes, its low half first.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

// The kernel's SECCOMP_RET_ values.
var returnValues = [...]uint32{
	sysrule.Allow:  0x7fff0000,
	sysrule.Log:    0x7ffc0000,
	sysrule.Notify: 0x7fc00000,
	sysrule.Deny:   0x00050000,
	sysrule.Kill:   0x80000000,
}

const (
	auditArchAMD64 = 0xc000003e
	auditArchARM64 = 0xc00000b7
	// x32Bit marks the calls of x32, which shares amd64's arch value.
	x32Bit = 0x40000000
	// Before Linux 5.4, these calls of x32 also worked without the bit.
	firstBareX32, lastBareX32 = 512, 547
	// skippedCall is the number that a tracer sets to cancel a call.
	skippedCall = math.MaxUint32
)

// uncachedWeight is how many plain calls one with conditions counts for. It is worth
// placing near the root: the kernel runs the filter for it every time.
const uncachedWeight = 12

// node is an instruction that does not yet have a place.
type node struct {
	code opcode
	k    uint32
	// yes follows a test that is true, and no follows any other instruction.
	yes, no *node
	// onNumber is set where k is a call's number.
	onNumber bool
}

// graph makes each distinct node once, so that calls share the code that they have in common.
type graph struct {
	nodes map[node]*node
	trees map[*systable.Tree]*node
}

func newGraph() graph {
	return graph{nodes: map[node]*node{}, trees: map[*systable.Tree]*node{}}
}

func (g graph) node(n node) *node {
	if g.nodes[n] == nil {
		g.nodes[n] = new(n)
	}
	return g.nodes[n]
}

func (g graph) finish(effect systable.Effect) *node {
	return g.node(node{code: opReturn, k: returnValues[effect.Action] | uint32(effect.Errno)})
}

// filter returns the first instruction of a table's program.
func (g graph) filter(table systable.Table) *node {
	calls := table.Effects().Calls
	slices.SortFunc(calls, func(a, b systable.Entry) int { return cmp.Compare(a.Number, b.Number) })
	unused, newer := g.finish(table.Default.Effect), g.finish(table.Newer())
	kill := g.finish(systable.Effect{Action: sysrule.Kill})

	var numbers spans
	var next uint32
	for _, call := range calls {
		if call.Number > next {
			numbers.add(next, unused, int(call.Number-next))
		}
		weight := 1
		if call.Branches != nil {
			weight = uncachedWeight
		}
		numbers.add(call.Number, g.tree(call.Tree), weight)
		next = call.Number + 1
	}
	numbers.add(next, newer, 1)
	arch := uint32(auditArchARM64)
	if table.Arch == host.AMD64 {
		arch = auditArchAMD64
		numbers.add(firstBareX32, g.finish(systable.Effect{Action: sysrule.Deny, Errno: syscalls.ENOSYS}), 1)
		numbers.add(lastBareX32+1, newer, 1)
		numbers.add(x32Bit, kill, 1)
		numbers.add(skippedCall, newer, 1)
	}
	dispatch := g.node(node{code: opLoad, k: numberOffset, no: g.search(numbers, math.MaxUint32, true)})
	return g.node(node{code: opLoad, k: archOffset, no: g.node(node{code: opEqual, k: arch, yes: dispatch, no: kill})})
}

// tree returns the code for a call's cases. BPF sees 32 bits at a time, so the low
// half of an argument is read only where a branch starts within one value of the high half.
func (g graph) tree(t *systable.Tree) *node {
	if t.Branches == nil {
		return g.finish(t.Outcome.Effect)
	}
	if g.trees[t] != nil {
		return g.trees[t]
	}
	offset := uint32(argsOffset + 8*t.On.Index)
	highBits := systable.ArgBits{Mask: t.On.Mask >> 32}
	var high spans
	var current *node
	for rest := t.Branches; len(rest) > 0; {
		half := rest[0].From >> 32
		var low spans
		if uint32(rest[0].From) != 0 {
			low.add(0, current, 1)
		}
		for ; len(rest) > 0 && rest[0].From>>32 == half; rest = rest[1:] {
			current = g.tree(rest[0].Then)
			low.add(uint32(rest[0].From), current, 1)
		}
		high.add(uint32(half), g.word(offset, uint32(t.On.Mask), low), 1)
		if after, exists := highBits.After(half); exists && (len(rest) == 0 || rest[0].From>>32 > after) {
			high.add(uint32(after), current, 1)
		}
	}
	g.trees[t] = g.word(offset+4, uint32(highBits.Mask), high)
	return g.trees[t]
}

// word returns code that reads one half of an argument and goes where its masked value leads.
func (g graph) word(offset, mask uint32, values spans) *node {
	if len(values) == 1 {
		return values[0].then
	}
	// Code that finds the word still in the accumulator need not read it again.
	loaded := func(n *node) *node {
		if n.code == opLoad && n.k == offset {
			return n.no
		}
		return n
	}
	var test *node
	switch {
	case len(values) == 2 && values.single(0, mask):
		flags := node{code: opAnyBit, k: mask, yes: loaded(values[1].then), no: loaded(values[0].then)}
		if next := flags.no; next != values[0].then && next.code == opAnyBit && next.yes == flags.yes {
			flags.k, flags.no = mask|next.k, next.no
		}
		test = g.node(flags)
	case mask == math.MaxUint32:
		for i := range values {
			values[i].then = loaded(values[i].then)
		}
		test = g.search(values, mask, false)
	default:
		test = g.node(node{code: opAnd, k: mask, no: g.search(values, mask, false)})
	}
	return g.node(node{code: opLoad, k: offset, no: test})
}
