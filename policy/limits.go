package policy

import (
	"fmt"
	"strconv"
	"time"

	"github.com/cordonc/cordonc/diag"
)

// Bytes is an amount of memory or storage.
type Bytes int64

// Count is a number of things.
type Count int64

// MilliCPUs is a share of processor time, in thousandths of what one processor gives.
type MilliCPUs int64

// OneCPU is all the time of one processor.
const OneCPU MilliCPUs = 1000

// String gives the number of processors, as in "1.5".
func (m MilliCPUs) String() string {
	return strconv.FormatFloat(float64(m)/float64(OneCPU), 'f', -1, 64)
}

// Quota returns the processor time that the share allows in each [CPUPeriod].
func (m MilliCPUs) Quota() time.Duration { return CPUPeriod / time.Duration(OneCPU) * time.Duration(m) }

// CPUPeriod is the time over which Linux measures a share by default.
const CPUPeriod = 100 * time.Millisecond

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
	CPUs                                    Limit[MilliCPUs]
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
		CPUs:       l.CPUs.lower(other.CPUs),
	}
}

// NamedLimit is a limit under its name in the language.
type NamedLimit struct {
	Name  string
	Value int64
	// Text is Value with its unit.
	Text string
	At   diag.Range
}

// Each returns every limit, set or not, in a fixed order.
func (l Limits) Each() []NamedLimit {
	return []NamedLimit{
		l.WallTime.named("wall_time"), l.CPUTime.named("cpu_time"), l.Memory.named("memory"), l.Processes.named("processes"),
		l.OpenFiles.named("open_files"), l.FileSize.named("file_size"), l.OutputSize.named("output_size"), l.TmpfsSize.named("tmpfs_size"),
		l.CPUs.named("cpus"),
	}
}

func (l Limit[T]) named(name string) NamedLimit {
	return NamedLimit{Name: name, Value: int64(l.Value), Text: fmt.Sprint(l.Value), At: l.At}
}

// String uses the largest unit that is exact.
func (b Bytes) String() string {
	sizes := []Bytes{1 << 40, 1e12, 1 << 30, 1e9, 1 << 20, 1e6, 1 << 10, 1e3}
	for i, name := range []string{"TiB", "TB", "GiB", "GB", "MiB", "MB", "KiB", "kB"} {
		if b%sizes[i] == 0 {
			return fmt.Sprintf("%d%s", b/sizes[i], name)
		}
	}
	return fmt.Sprintf("%dB", int64(b))
}
