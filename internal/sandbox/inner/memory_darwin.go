package inner

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// memoryMeter adds up the command's process group.
type memoryMeter struct{}

func newMemoryMeter(*Spec) (*memoryMeter, error) {
	_, err := footprint(unix.Getpid())
	return &memoryMeter{}, err
}

func (*memoryMeter) measure(group int) (used uint64, err error) {
	members, err := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	for _, member := range members {
		size, _ := footprint(int(member.Proc.P_pid)) // It may just have ended.
		used += size
	}
	return used, err
}

// footprint makes the system call behind libproc's proc_pid_rusage.
func footprint(pid int) (uint64, error) {
	const sysProcInfo, callPIDRusage, rusageInfoV0 = 336, 9, 0
	var usage struct {
		_             [72]byte
		physFootprint uint64
		_             [16]byte
	}
	if _, _, errno := syscall.Syscall6(sysProcInfo, callPIDRusage, uintptr(pid), rusageInfoV0, 0, uintptr(unsafe.Pointer(&usage)), 0); errno != 0 {
		return 0, errno
	}
	return usage.physFootprint, nil
}
