package policy

import (
	"time"

	"github.com/cordonc/cordonc/diag"
)

// Bytes is an amount of memory or storage.
type Bytes int64

// Count is a number of things.
type Count int64

// Limit is one resource limit. A zero Value means that there is none.
type Limit[T ~int64] struct {
	Value T
	At    diag.Range
}

// Limits bounds what a command may use.
type Limits struct {
	WallTime, CPUTime                       Limit[time.Duration]
	Memory, FileSize, OutputSize, TmpfsSize Limit[Bytes]
	Processes, OpenFiles                    Limit[Count]
}

func (l Limit[T]) lower(other Limit[T]) Limit[T] {
	if l.Value == 0 || other.Value != 0 && other.Value < l.Value {
		return other
	}
	return l
}

func (l Limits) merge(other Limits) Limits {
	return Limits{
		WallTime:   l.WallTime.lower(other.WallTime),
		CPUTime:    l.CPUTime.lower(other.CPUTime),
		Memory:     l.Memory.lower(other.Memory),
		FileSize:   l.FileSize.lower(other.FileSize),
		OutputSize: l.OutputSize.lower(other.OutputSize),
		TmpfsSize:  l.TmpfsSize.lower(other.TmpfsSize),
		Processes:  l.Processes.lower(other.Processes),
		OpenFiles:  l.OpenFiles.lower(other.OpenFiles),
	}
}
