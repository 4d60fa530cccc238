package terminal

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// legible undoes whatever earlier output may have done to hide or garble text.
// It cannot rely on a Screen, which does not see what comes through a pipeline.
const legible = endSequence +
	csi + "4i" + "\x1b\x03" + "\x1b<" + csi + "0$}" + // leave printer, Tektronix and VT52 modes, and the status line
	csi + "?2026l" + // draw at once
	plainText + "\x0f\x1b(B" + // in ASCII
	csi + "4l" + csi + "?7h" + csi + "?69l" + "\x1b7" + csi + "r\x1b8" // on the whole screen

// contrast is white on black as direct colours, which no sequence can redefine.
const contrast = csi + "38;2;255;255;255;48;2;0;0;0m"

// maxReply is more than any answer is long.
const maxReply = 16

// Dialog asks on a terminal that a hostile command's output also reaches.
type Dialog struct {
	// Terminal must support deadlines.
	Terminal *os.File
	// Settle is set if other programs may be printing the command's output. It waits for them to
	// pause. The terminal's output is then stopped while a question shows, so nothing is echoed.
	Settle func()

	saved *unix.Termios
	// writes tells of other programs' output. It is nil if that cannot be watched.
	writes *writeWatch
	shown  bool
}

// Open takes the keyboard, once this process is in the foreground, and returns the settings that Close will restore.
func (d *Dialog) Open() (_ Modes, err error) {
	// This is tcdrain, which stops a background job with SIGTTOU until it is in the foreground. Going on would save
	// the modes of the shell's line editor.
	d.ioctl(unix.TCSBRK, 1)
	d.control(func(fd int) {
		if d.saved, err = unix.IoctlGetTermios(fd, getModes); err != nil {
			return
		}
		// The kernel would echo the terminal's replies to the command, and let them edit the line.
		keys := Modes{*d.saved}.raw(true)
		keys.Lflag |= unix.ISIG
		keys.Oflag |= unix.OPOST | unix.ONLCR
		keys.Cc[unix.VSUSP] = 0
		if err = unix.IoctlSetTermios(fd, setModes, keys); err == nil && d.Settle != nil {
			d.writes = watchWrites(fd)
		}
	})
	if err != nil {
		return Modes{}, err
	}
	return Modes{*d.saved}, nil
}

// Close discards what else was typed, and restores the terminal's settings.
func (d *Dialog) Close() {
	d.ioctl(unix.TCFLSH, unix.TCIFLUSH)
	d.control(func(fd int) { _ = unix.IoctlSetTermios(fd, setModes, d.saved) })
	d.writes.close()
}

// Ask returns a line that was typed while the question showed, and nothing else had been printed after it.
// The line is empty if it had anything but letters. If called again, it may repeat only the prompt.
func (d *Dialog) Ask(ctx context.Context, question, prompt string) (line string, err error) {
	defer context.AfterFunc(ctx, func() { _ = d.Terminal.SetReadDeadline(time.Now()) })()
	for ctx.Err() == nil {
		if d.Settle == nil {
			d.show(question, prompt)
			defer d.print(plainText + "\n")
			return d.readLine(d.Terminal)
		}
		d.Settle()
		d.shown = false
		d.show(question, prompt)
		d.ioctl(unix.TCXONC, unix.TCOOFF)
		// Another program can write between those two steps, and is noticed only once its call has returned.
		overwritten := d.writes.seen()
		if !overwritten {
			line, err = d.readLine(io.Discard)
			overwritten = d.writes.seen()
		}
		d.control(restartOutput)
		d.print(line + plainText + "\n")
		if !overwritten || err != nil {
			return line, err
		}
	}
	return "", ctx.Err()
}

func (d *Dialog) show(question, prompt string) {
	text := contrast + prompt
	if !d.shown {
		// This waits for a terminal that is behind, so that keys typed meanwhile are discarded too.
		d.print(legible)
		text = legible + "\n" + csi + "J" + contrast + question + prompt
	}
	d.shown = true
	d.ioctl(unix.TCFLSH, unix.TCIFLUSH)
	d.writes.seen()
	d.print(text)
}

// readLine echoes only letters. Any other byte spoils the line for good, since
// a terminal's reply to an escape sequence starts with one.
func (d *Dialog) readLine(echo io.Writer) (string, error) {
	var line []byte
	var spoiled bool
	for key := make([]byte, 1); ; {
		if _, err := d.Terminal.Read(key); err != nil {
			return "", err
		}
		switch b := key[0]; {
		case b == '\r' || b == '\n':
			return string(line), nil
		case spoiled || b == ' ':
		case b == d.saved.Cc[unix.VEOF]:
			return "", io.EOF
		case b == rubout || b == '\b':
			if len(line) > 0 {
				line = line[:len(line)-1]
				_, _ = io.WriteString(echo, "\b \b")
			}
		case len(line) < maxReply && ('a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'):
			line = append(line, b)
			_, _ = echo.Write(key)
		default:
			line, spoiled = nil, true
		}
	}
}

func (d *Dialog) print(text string) { _, _ = d.Terminal.WriteString(text) }

func (d *Dialog) control(use func(fd int)) { withDescriptor(d.Terminal, use) }

func (d *Dialog) ioctl(request uint, value int) {
	d.control(func(fd int) { _ = unix.IoctlSetInt(fd, request, value) })
}
