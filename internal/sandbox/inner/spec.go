package inner

import (
	"encoding/binary"
	"io"
	"time"

	"github.com/cordonc/cordonc/internal/base/reexec"
)

// The descriptors that the stage is started with.
const (
	ControlFD = 3 + iota
	// BinaryFD is the program itself, which a sandbox executes through /proc.
	BinaryFD
	StdinFD
	StdoutFD
	StderrFD
	// TerminalFD is the command's terminal, if [Settings] has one.
	TerminalFD
	// SupervisorFD leads to the supervisor, if the [Spec] has a NotifyFilter.
	SupervisorFD
	// NetworkFD is where the runner asks for sockets, if [Settings] says so.
	NetworkFD
	// FirstCgroupFD starts the files through which the command joins its cgroups.
	FirstCgroupFD
)

// BinaryPath is where a sandbox with a /proc finds [BinaryFD].
const BinaryPath = "/proc/self/fd/4"

// QueueDir is where the runner mounts the sandbox's POSIX message queues. Landlock refuses
// to open one for writing without a rule on their directory, which only a mount can name.
const QueueDir = "/dev/mqueue"

// Environment returns the environment that makes a program become the stage.
func Environment() []string {
	return []string{reexec.InnerStage.Env(), "GOMAXPROCS=1"}
}

// Spec says what the stage is to start, and how.
type Spec struct {
	Settings
	Args, Env []string
	Dir       string
	// Sockets are the host's sockets that the command may connect to.
	Sockets []string
	// Mounts are checked before the command starts.
	Mounts []Mount
	// WritableMounts, unless empty, are the only places where Landlock lets the command open a file for writing.
	WritableMounts []string
	// Tmpfs are the mounts whose files count towards Memory.
	Tmpfs []string
	// Filter is a seccomp program in raw BPF. It may be empty.
	Filter []byte
	// NotifyFilter is a second program, which sends calls to the supervisor. It may be empty.
	NotifyFilter []byte
	// Unguarded is where Landlock lets the command write by itself, if SuperviseWrites is set.
	Unguarded []string
	// Executable is where it lets the command execute files, if RestrictExecution is set.
	Executable []string
	// Readable is where it lets the command read and execute, if OnHost is set. Unguarded then counts too.
	Readable []string
	// HiddenPrograms are the files that the command's name could mean, but which only Landlock hides.
	HiddenPrograms []string
	// Scratch, if set, is a directory that the stage makes, with ScratchDirs and ScratchLinks in it, and removes at the end.
	Scratch      string
	ScratchDirs  []string
	ScratchLinks []Link
}

// Link is a symbolic link.
type Link struct{ Path, Target string }

// Mount is a file of the host that the sandbox has to have mounted at Path.
type Mount struct {
	Path     string
	File     FileID
	ReadOnly bool
	// Covers is the number of mounts that lie under this one at Path.
	Covers uint64
}

// FileID tells a file from all others that exist.
type FileID struct{ Device, Inode uint64 }

// Settings is the part of a [Spec] that has a fixed size. A limit of zero is none.
type Settings struct {
	// PID1 is true if the stage is the first process of a PID namespace, so that its exit ends all others.
	PID1 bool
	// OnHost is true if there are no namespaces. Landlock then keeps the command to its grants, and the stage ends its processes.
	OnHost bool
	// Restrict is true if the stage applies Landlock and seccomp to the command. It needs no namespace.
	Restrict bool
	// RestrictSockets is true if Landlock is to close the host's pathname sockets, except Sockets.
	RestrictSockets bool
	// OpenAbstractSockets is true if Landlock is not to close the host's abstract sockets.
	OpenAbstractSockets bool
	// SuperviseWrites has Landlock take from the command every right to change files, which the supervisor does for it.
	SuperviseWrites bool
	// KernelReads is true if the supervisor leaves to the kernel the opens that only read.
	KernelReads bool
	// RestrictExecution is true if the mounts show files that the command must not execute.
	RestrictExecution bool
	// ServeSockets is true if the runner uses the sandbox's network. The command waits for [Network.Ready].
	ServeSockets bool
	// Terminal is true if there is a [TerminalFD], and Foreground if the command starts as its owner.
	Terminal, Foreground bool
	// Cgroups counts the descriptors from [FirstCgroupFD] on.
	Cgroups uint8
	// Activated counts the descriptors from [Settings.FirstActivatedFD] on, which the command gets from 3 on, with [ListenPID].
	Activated                       uint16
	WallTime                        time.Duration
	CPUSeconds, OpenFiles, FileSize uint64
	// ListenerKey, in a register that sendmsg does not use, takes the listener past NotifyFilter. The command cannot learn it.
	ListenerKey uint64
	// Memory is enforced by measuring, so it is set only where there is no cgroup.
	Memory uint64
}

// FirstActivatedFD returns the descriptor after those of the cgroups.
func (s Settings) FirstActivatedFD() int { return FirstCgroupFD + int(s.Cgroups) }

// ListenPID is the variable that names the process which activated sockets are meant for. Only the stage can know its value.
const ListenPID = "LISTEN_PID"

// Send writes the spec to the control socket.
func (s *Spec) Send(w io.Writer) error {
	data, err := binary.Append(nil, binary.NativeEndian, s.Settings)
	if err != nil {
		return err
	}
	data = appendText(appendText(data, s.Dir), string(s.Filter))
	data = appendNumber(appendText(data, string(s.NotifyFilter)), uint64(landlockLimit))
	for _, list := range [][]string{s.Args, s.Env, s.Sockets, s.WritableMounts, s.Tmpfs, s.Unguarded, s.Executable, s.Readable, s.ScratchDirs, s.HiddenPrograms} {
		data = appendNumber(data, uint64(len(list)))
		for _, text := range list {
			data = appendText(data, text)
		}
	}
	data = appendNumber(data, uint64(len(s.Mounts)))
	for _, m := range s.Mounts {
		data = appendNumber(appendNumber(appendText(data, m.Path), m.File.Device), m.File.Inode)
		data, _ = binary.Append(appendNumber(data, m.Covers), binary.NativeEndian, m.ReadOnly) // A bool always encodes.
	}
	data = appendNumber(appendText(data, s.Scratch), uint64(len(s.ScratchLinks)))
	for _, link := range s.ScratchLinks {
		data = appendText(appendText(data, link.Path), link.Target)
	}
	_, err = w.Write(data)
	return err
}

func receiveSpec(r io.Reader) (*Spec, error) {
	var s Spec
	d := decoder{r, binary.Read(r, binary.NativeEndian, &s.Settings)}
	s.Dir, s.Filter = d.text(), []byte(d.text())
	s.NotifyFilter, landlockLimit = []byte(d.text()), Landlock(d.number())
	for _, list := range []*[]string{&s.Args, &s.Env, &s.Sockets, &s.WritableMounts, &s.Tmpfs, &s.Unguarded, &s.Executable, &s.Readable, &s.ScratchDirs, &s.HiddenPrograms} {
		for range d.number() {
			*list = append(*list, d.text())
		}
	}
	for range d.number() {
		m := Mount{Path: d.text(), File: FileID{d.number(), d.number()}, Covers: d.number()}
		if d.err == nil {
			d.err = binary.Read(r, binary.NativeEndian, &m.ReadOnly)
		}
		s.Mounts = append(s.Mounts, m)
	}
	s.Scratch = d.text()
	for range d.number() {
		s.ScratchLinks = append(s.ScratchLinks, Link{d.text(), d.text()})
	}
	return &s, d.err
}
