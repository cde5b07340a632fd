package agent

import (
	"context"
	"fmt"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
)

// A program gets its input on stdin, and is done when it exits.
type program struct{}

func (program) Run(ctx context.Context, run *Run) (process.Exit, error) {
	run.User.Open(run.Input)
	started, err := run.launch(run.Setting.Input, nil)
	if err != nil {
		return process.Exit{}, err
	}
	run.watch(ctx, started.Exited())
	exit := run.reap(started)
	run.User.Hear(exit.Stdout.String(), 0)
	return exit, nil
}

func (r *Run) launch(stdin string, chat *process.Chat) (*process.Process, error) {
	command := r.Setting.Command(r.Setting.Agent.Command)
	command.Stdin, command.Chat, command.Redactor, command.Confinement = []byte(stdin), chat, r.Redactor, r.Confinement
	command.Debug, command.Programs = r.Debug, r.Programs
	r.Gateway.Admit()
	started, err := process.Start(command)
	if err != nil {
		r.Gateway.Dismiss()
		return nil, fmt.Errorf("the agent %s did not start: %w", r.Setting.Agent.Name, err)
	}
	return started, nil
}

// reap ends the process if it is still there, and takes its last calls.
func (r *Run) reap(started *process.Process) process.Exit {
	select {
	case <-started.Exited():
	default:
		if r.EndedBy == record.Crashed || r.EndedBy == record.SetAside {
			started.Kill()
		} else {
			started.Stop()
		}
	}
	exit := started.Wait()
	r.Gateway.Dismiss()
	return exit
}
