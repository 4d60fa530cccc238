// Package shebang reads the first line of a script as the kernel does.
package shebang

import (
	"bufio"
	"io"
	"os"
	"strings"
	"syscall"
)

// Interpreter returns the program that the "#!" line of a script on this machine names, or "".
func Interpreter(script string) string {
	file, err := os.OpenFile(script, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	const kernelReads = 256
	line, _ := bufio.NewReader(io.LimitReader(file, kernelReads)).ReadString('\n')
	rest, isScript := strings.CutPrefix(line, "#!")
	// A carriage return is part of the name, and the usual reason that it is missing.
	words := strings.FieldsFunc(rest, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' })
	if !isScript || len(words) == 0 {
		return ""
	}
	return words[0]
}
