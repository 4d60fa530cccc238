package supervise

import "golang.org/x/sys/unix"

// beforeCall turns the registers after one system call into those before another, by the same instruction.
func beforeCall(r unix.PtraceRegs, number, first, second, third uint64) unix.PtraceRegs {
	r.Pc, r.Regs[8], r.Regs[0], r.Regs[1], r.Regs[2] = r.Pc-4, number, first, second, third
	return r
}
