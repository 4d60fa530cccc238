package inner

import (
	"encoding/binary"
	"io"
)

// Kind says what a [Message] means, and what its Number is.
type Kind uint64

// What the runner asks of the stage.
const (
	// SignalCommand sends signal Number to the command.
	SignalCommand Kind = iota + 1
	// SignalGroup sends signal Number to the command's process group.
	SignalGroup
	// ResumeForeground gives the command its terminal and continues it.
	ResumeForeground
	// ResumeBackground takes the terminal from the command and continues it.
	ResumeBackground
)

// What the stage tells the runner.
const (
	// Started says that the command is running.
	Started Kind = iota + 100
	// SetupFailed says that the step named in Text failed with errno Number.
	SetupFailed
	// NotFound says that the sandbox has no program of the command's name.
	NotFound
	// ExecFailed says that executing the file in Text failed with errno Number.
	ExecFailed
	// Stopped says that signal Number stopped the command.
	Stopped
	// OutOfWallTime says that the stage is ending the run.
	OutOfWallTime
	// OutOfCPUTime says that the command, which has ended, had used up its processor time.
	OutOfCPUTime
	// OutOfMemory says that the stage is killing the command for the memory that it uses.
	OutOfMemory
	// WrongMount says that the sandbox has something else at the path in Text than its [Mount] says.
	WrongMount
	// Ended gives the command's wait status as Number.
	Ended
)

// Message is what crosses the control socket after the [Spec].
type Message struct {
	Kind   Kind
	Number int
	Text   string
}

// Send writes the message in one call, so that goroutines can share w.
func (m Message) Send(w io.Writer) error {
	_, err := w.Write(appendText(appendNumber(appendNumber(nil, uint64(m.Kind)), uint64(m.Number)), m.Text))
	return err
}

// Receive reads one message.
func Receive(r io.Reader) (Message, error) {
	d := decoder{r: r}
	m := Message{Kind: Kind(d.number()), Number: int(d.number()), Text: d.text()}
	return m, d.err
}

// JSON would damage arguments that are not UTF-8, and gob is slow to start.

func appendNumber(data []byte, n uint64) []byte {
	return binary.NativeEndian.AppendUint64(data, n)
}

func appendText(data []byte, text string) []byte {
	return append(appendNumber(data, uint64(len(text))), text...)
}

// decoder gives zero values from its first error on.
type decoder struct {
	r   io.Reader
	err error
}

func (d *decoder) number() (n uint64) {
	if d.err == nil {
		d.err = binary.Read(d.r, binary.NativeEndian, &n)
	}
	return n
}

func (d *decoder) text() string {
	length := d.number()
	if d.err != nil {
		return ""
	}
	text := make([]byte, length)
	_, d.err = io.ReadFull(d.r, text)
	return string(text)
}
