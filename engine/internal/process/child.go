package process

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/preflight/preflight/engine/internal/process/isolation"
)

// A child is a started program, ours or a keeper's.
type child interface {
	Terminate()
	Kill()
	// Wait returns the exit code.
	Wait() int
	// Sweep kills what the program left running.
	Sweep()
}

func startChild(path string, command Command, stdout, stderr *os.File) (child, error) {
	sandbox := command.Confinement.Sandbox
	if sandbox != nil && sandbox.keeper != nil {
		return startKept(path, command, stdout, stderr)
	}
	cmd := &exec.Cmd{Path: path, Args: command.Args, Dir: command.Dir, Env: command.Env, Stdout: stdout, Stderr: stderr, ExtraFiles: command.terminal()}
	if command.In != nil {
		cmd.Stdin = command.In
	} else if len(command.Stdin) > 0 {
		// A child may hold the pipe and never read it.
		cmd.Stdin, cmd.WaitDelay = bytes.NewReader(command.Stdin), 50*time.Millisecond
	}
	if sandbox != nil {
		if err := isolation.Restrict(cmd, sandbox.writable); err != nil {
			return nil, err
		}
	}
	err := startGroup(cmd, command.controllingTerminal())
	return ownChild{cmd, command.Marker}, cmp.Or(errors.Unwrap(err), err)
}

type ownChild struct {
	cmd    *exec.Cmd
	marker string
}

func (c ownChild) Terminate() { askGroup(c.cmd.Process) }
func (c ownChild) Kill()      { killGroup(c.cmd.Process) }
func (c ownChild) Sweep()     { endGroup(c.cmd.Process, c.marker) }

func (c ownChild) Wait() int {
	_ = c.cmd.Wait()
	return exitCode(c.cmd.ProcessState)
}

type keptChild struct{ *isolation.Keeper }

// Sweep has nothing to do: the keeper's Wait leaves no process.
func (keptChild) Sweep() {}

func startKept(path string, command Command, stdout, stderr *os.File) (_ child, err error) {
	stdin := command.In
	if stdin == nil {
		if stdin, err = openInput(command.Stdin); err != nil {
			return nil, err
		}
		defer stdin.Close()
	}
	keeper, program := command.Confinement.Sandbox.keeper, isolation.Program{Path: path, Dir: command.Dir, Args: command.Args, Env: command.Env, Terminal: -1}
	if descriptor := command.controllingTerminal(); descriptor != nil {
		program.Terminal = *descriptor
	}
	return keptChild{keeper}, keeper.Start(program, append([]*os.File{stdin, stdout, stderr}, command.terminal()...), command.Confinement.Outbound)
}

func openInput(input []byte) (*os.File, error) {
	if len(input) == 0 {
		return os.Open(os.DevNull)
	}
	reader, writer, err := os.Pipe()
	if err == nil {
		go func() {
			defer writer.Close()
			_, _ = writer.Write(input) // it fails when the last reader has gone
		}()
	}
	return reader, err
}
