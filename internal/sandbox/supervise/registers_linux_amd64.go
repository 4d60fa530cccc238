package supervise

import "golang.org/x/sys/unix"

// beforeCall turns the registers after one system call into those before another, by the same instruction.
func beforeCall(r unix.PtraceRegs, number, first, second, third uint64) unix.PtraceRegs {
	r.Rip, r.Rax, r.Rdi, r.Rsi, r.Rdx = r.Rip-2, number, first, second, third
	return r
}
