package engine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A start is one go of one agent: a run of a program, or a request to a service.
type start struct {
	*trial
	agent   *spec.Agent
	input   any
	process record.Process
	entry   *door.Server // the door that it was told of
}

// runAgents runs the scenario's agent, again after each crash, and then whoever it handed off to.
func (t *trial) runAgents(ctx context.Context) {
	current, input := t.scenario.Agent, t.scenario.Input
	for turn, attempt := 1, 1; ctx.Err() == nil; {
		s := &start{trial: t, agent: current, input: input, entry: t.door, process: record.Process{Agent: current.Name, Turn: turn, Attempt: attempt}}
		err := s.run(ctx)
		handoff := t.gateway.Handoff(turn)
		switch {
		case err != nil:
			t.problem(err, current.Source)
			return
		case s.process.EndedBy == record.Crashed && current.AlreadyRunning():
			t.problem(fmt.Errorf("a crash fault hit the agent %s, which is already running and cannot be killed; give it a command", current.Name), current.Source)
			return
		case s.process.EndedBy == record.Crashed:
			attempt++
		case s.process.EndedBy == "" && handoff != nil && t.startsAnother(current, handoff):
			current, input, turn, attempt = t.suite.Agents[handoff.HandoffTo], handoff.Args, turn+1, 1
		default:
			return
		}
	}
}

// startsAnother is false for a handoff to a part, and for a part's hand-back to its host.
func (t *trial) startsAnother(host *spec.Agent, handoff *record.Call) bool {
	next := t.suite.Agents[handoff.HandoffTo]
	return next != nil && next.PartOf == "" && (next != host || handoff.Agent == host.Name)
}

func (s *start) run(ctx context.Context) error {
	if err := s.unbuilt[s.agent]; err != nil {
		return err
	}
	play := s.runProgram
	if s.agent.Service != nil {
		play = s.runService
		if s.agent.Command != nil {
			if err := s.reservePort(); err != nil {
				return err
			}
		}
	}
	s.setting = s.settingOf(s.agent, s.input, s.process.Attempt)
	if s.agent.GatewayAddress != "" {
		if err := s.useFixedDoor(ctx); err != nil {
			return err
		}
		defer s.entry.Leave()
	}
	s.process.StartedMS = s.now()
	exit, err := play(ctx)
	s.record.Leaks = append(s.record.Leaks, exit.Leaks...)
	if err != nil {
		return err
	}
	select {
	case late := <-s.endings: // it finished by itself before it could be ended
		if s.process.EndedBy == "" || late == record.OverBudget {
			s.process.EndedBy = late
		}
	default:
	}
	s.process.EndedMS, s.process.ExitCode, s.process.Stdout, s.process.Stderr = s.now(), exit.Code, exit.Stdout, exit.Stderr
	s.record.Processes = append(s.record.Processes, s.process)
	return nil
}

// useFixedDoor moves the agent's addresses to its gateway_address, once any earlier trial's calls have died down there.
func (s *start) useFixedDoor(ctx context.Context) (err error) {
	if s.entry, err = s.fixedDoor(s.agent.GatewayAddress); err != nil {
		return err
	}
	base := "http://" + s.agent.GatewayAddress
	move := strings.NewReplacer(s.urls.HTTP, base, s.urls.API, base)
	for name, value := range s.setting.Own {
		s.setting.Own[name] = move.Replace(value)
	}
	if !s.agent.AlreadyRunning() {
		return nil
	}
	defer s.clock.standStill()()
	ctx, cancel := context.WithTimeout(ctx, s.agent.Service.Settle+10*time.Second)
	defer cancel()
	if !s.entry.Quiet(ctx, time.Time{}, s.agent.Service.Settle) {
		return fmt.Errorf("%s is still being called for an earlier trial, whose calls would count in this one; restart the agent %s", s.agent.GatewayAddress, s.agent.Name)
	}
	return nil
}

// admit makes the calls that come next the agent's.
func (s *start) admit() {
	s.door.Host(s.agent)
	s.gateway.Admit(s.agent, s.process.Turn, s.process.Attempt)
	if s.entry != s.door {
		s.entry.Join(s.door)
	}
}

func (s *start) launch(stdin string) (*agent.Process, error) {
	command := s.setting.Command(s.agent.Command)
	command.Stdin, command.Redactor = []byte(stdin), s.redactor
	s.admit()
	process, err := agent.Start(command)
	if err != nil {
		s.gateway.Dismiss()
		return nil, fmt.Errorf("the agent %s did not start: %w", s.agent.Name, err)
	}
	return process, nil
}

func (s *start) runProgram(ctx context.Context) (agent.Exit, error) {
	process, err := s.launch(s.setting.Input)
	if err != nil {
		return agent.Exit{}, err
	}
	s.watch(ctx, process.Exited())
	return s.reap(process), nil
}

// watch returns when the agent is done, or must be ended, and notes why in that case.
func (s *start) watch(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	case <-s.clock.timer.C:
		s.process.EndedBy = record.TimedOut
	case s.process.EndedBy = <-s.endings:
	}
}

// reap ends the process if it is still there, and hears the last of it.
func (s *start) reap(process *agent.Process) agent.Exit {
	select {
	case <-process.Exited():
	default:
		if s.process.EndedBy == record.Crashed || s.process.EndedBy == record.SetAside {
			process.Kill()
		} else {
			process.Stop()
		}
	}
	exit := process.Wait()
	s.entry.Drain()
	s.gateway.Dismiss()
	return exit
}
