// Package process starts, isolates, watches and ends the programs of a trial, and looks after their folder.
package process

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/preflight/preflight/engine/record"
)

// grace is how long a process has to end after being asked to.
const grace = time.Second

// A Command is a program to start.
type Command struct {
	Args  []string
	Dir   string
	Env   []string
	Stdin []byte
	// In and Out, if set, take the place of Stdin and of the captured output. The caller closes them.
	In, Out *os.File
	// Marker is an entry of Env that no other trial has. It tells whose a stray child is.
	Marker      string
	Chat        *Chat  // if set, takes the place of Stdin
	Debug       *Debug // usually nil
	Redactor    *record.Redactor
	Confinement Confinement
	Programs    *Programs // nil to search PATH afresh
}

// A Process is a running command with all its children.
type Process struct {
	child          child
	code           int // set once exited is closed
	exited         chan struct{}
	stdout, stderr *capture
	waited         bool
	input          *os.File // of a chat
	terminal       bool
	copies         []io.WriteCloser // of its output, for a person who debugs it
}

// An Exit is what a process left. Its output is not redacted.
type Exit struct {
	Code           int
	Stdout, Stderr record.Output
	Leaks          []record.Leak
	redactor       *record.Redactor
}

// Start starts the command. Wait must be called.
func Start(command Command) (*Process, error) {
	awaited := command.Debug != nil && command.Debug.Elsewhere != nil
	path, err := locate(command)
	if err != nil && !awaited {
		return nil, err
	}
	p := &Process{exited: make(chan struct{})}
	chat := cmp.Or(command.Chat, &Chat{Stdout: io.Discard, Stderr: io.Discard})
	var stdout pipe
	if command.Chat == nil {
		stdout, err = newPipe()
	} else {
		command.In, stdout, err = p.openChat(chat)
		defer command.In.Close()
	}
	if err != nil {
		return nil, err
	}
	p.stdout = newCapture(stdout, command.Redactor, p.alsoShown(command, chat.Stdout))
	if !awaited {
		defer stdout.writer.Close()
	}
	stderr, err := newPipe()
	if err != nil {
		return nil, err
	}
	p.stderr = newCapture(stderr, command.Redactor, p.alsoShown(command, chat.Stderr))
	defer stderr.writer.Close()
	if awaited {
		p.child = awaitChild(command, stdout.writer)
	} else if p.child, err = startChild(path, command, cmp.Or(command.Out, stdout.writer), stderr.writer); err != nil {
		_ = p.input.Close()
		return nil, fmt.Errorf("cannot start %s: %w; check that it exists and is executable", command.Args[0], err)
	}
	go func() {
		p.code = p.child.Wait()
		close(p.exited)
	}()
	return p, nil
}

// Exited is closed when the command's own process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Kill ends the process without warning.
func (p *Process) Kill() { p.child.Kill() }

// Stop asks the process to end, and kills it if it does not.
func (p *Process) Stop() {
	p.child.Terminate()
	select {
	case <-p.exited:
	case <-time.After(grace):
		p.Kill()
	}
}

// Abandon kills the process and waits for it, unless Wait has been called. Defer it, in case of a panic.
func (p *Process) Abandon() {
	if !p.waited {
		p.Kill()
		p.Wait()
	}
}

// Wait waits for the process, kills what it left running, and returns its output.
func (p *Process) Wait() Exit {
	p.waited = true
	<-p.exited
	p.child.Sweep()
	exit := Exit{Code: p.code, redactor: p.stdout.kept.redactor}
	exit.Stdout = p.stdout.finish("stdout", &exit.Leaks)
	exit.Stderr = p.stderr.finish("stderr", &exit.Leaks)
	_ = p.input.Close() // nil but for a chat
	for _, shown := range p.copies {
		_ = shown.Close()
	}
	return exit
}
