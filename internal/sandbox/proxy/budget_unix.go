//go:build unix

package proxy

import "syscall"

func descriptorLimit() int {
	files := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files)
	return int(min(files.Cur, 1<<20))
}
