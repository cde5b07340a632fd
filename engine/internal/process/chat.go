package process

import (
	"fmt"
	"io"
	"os"

	"github.com/creack/pty"
)

// A Chat keeps a program's stdin open, and passes its output on as it comes.
type Chat struct {
	Terminal       bool
	Stdout, Stderr io.Writer
}

func (c Command) onTerminal() bool { return c.Chat != nil && c.Chat.Terminal }

// openChat returns the program's end of its stdin, which the caller closes, and the pipe or terminal that its stdout goes to.
func (p *Process) openChat(chat *Chat) (stdin *os.File, stdout pipe, err error) {
	if !chat.Terminal {
		if stdin, p.input, err = os.Pipe(); err != nil {
			return nil, pipe{}, err
		}
		stdout, err = newPipe()
		return stdin, stdout, err
	}
	if p.input, stdin, err = pty.Open(); err != nil {
		return nil, pipe{}, fmt.Errorf("this machine gives no terminal: %w; remove terminal = true", err)
	}
	p.terminal = true
	// So wide that no program wraps a sentence.
	return stdin, pipe{reader: p.input, writer: stdin}, pty.Setsize(p.input, &pty.Winsize{Rows: 50, Cols: 4096})
}

// Type sends a line to a chat. It returns at once, as the program may never read it.
func (p *Process) Type(line string) {
	enter := "\n"
	if p.terminal {
		enter = "\r"
	}
	go func() { _, _ = p.input.WriteString(line + enter) }()
}

// EndInput tells a chat that no more will be typed.
func (p *Process) EndInput() {
	const controlD = "\x04"
	if p.terminal {
		go func() { _, _ = p.input.WriteString(controlD) }()
	} else {
		_ = p.input.Close()
	}
}
