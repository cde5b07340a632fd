package trial

import (
	"context"
	"fmt"
	"maps"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// runAgents runs the scenario's agent, again after each crash, and then whoever it handed off to.
func (e *execution) runAgents(ctx context.Context) {
	current, input := e.job.Scenario.Agent, e.job.Scenario.Input
	session, turnsBefore := agent.NewSession(), 0
	for turn, attempt := 1, 1; ctx.Err() == nil; {
		endedBy, err := e.runAgent(ctx, current, input, session, record.Process{Agent: current.Name, Turn: turn, Attempt: attempt})
		handoff := e.gateway.Handoff(turn)
		switch {
		case err != nil:
			e.problem(err, current.Source)
			return
		case endedBy == record.Crashed && current.AlreadyRunning():
			e.problem(fmt.Errorf("a crash fault hit the agent %s, which is already running and cannot be killed; give it a command", current.Name), current.Source)
			return
		case endedBy == record.Crashed:
			attempt++
			if last := e.gateway.User.LastReply(); last != nil && e.gateway.User.Turns() > turnsBefore && e.converses(current) {
				input = last
			}
		case endedBy == "" && handoff != nil && e.startsAnother(current, handoff):
			current, input, turn, attempt = e.config.Suite.Agents[handoff.HandoffTo], handoff.Args, turn+1, 1
			session, turnsBefore = agent.NewSession(), e.gateway.User.Turns()
		default:
			return
		}
	}
}

func (e *execution) converses(a *spec.Agent) bool {
	return e.config.Suite.Converses(a, &e.job.Scenario.User)
}

// startsAnother is false for a handoff to a part, and for a part's hand-back to its host.
func (e *execution) startsAnother(host *spec.Agent, handoff *record.Call) bool {
	next := e.config.Suite.Agents[handoff.HandoffTo]
	return next != nil && next.PartOf == "" && (next != host || handoff.Agent == host.Name)
}

// runAgent starts an agent once, and adds its process to the record.
func (e *execution) runAgent(ctx context.Context, declared *spec.Agent, input any, session *agent.Session, p record.Process) (record.Ending, error) {
	if err := e.config.BuildErrors[declared]; err != nil {
		return "", err
	}
	if declared.Service != nil && declared.Command != nil {
		if err := e.reservePort(); err != nil {
			return "", err
		}
	}
	e.setting = e.settingOf(declared, input, p.Attempt)
	setting := e.setting // verify commands use that one, and get none of the agent's own variables
	if declared.Command != nil {
		setting.Own = maps.Clone(setting.Own)
		maps.Copy(setting.Own, e.agentVariables)
	}
	entry := &entrance{Server: e.door, own: e.door, gateway: e.gateway, agent: declared, turn: p.Turn, attempt: p.Attempt}
	entry.handedOff = func() bool {
		handoff := e.gateway.Handoff(p.Turn)
		return handoff != nil && e.startsAnother(declared, handoff)
	}
	if declared.GatewayAddress != "" {
		if err := e.useFixedDoor(ctx, entry, setting.Own); err != nil {
			return "", err
		}
		defer entry.Leave()
	}
	run := &agent.Run{
		Setting: setting, Input: input, Redactor: e.config.Redactor, Gateway: entry, Clock: e.clock, Endings: e.endings, Guard: e.guard,
		User: e.gateway.User, Converses: e.converses(declared), Session: session, Debug: e.debug, SeeksClaims: e.seeksClaims(),
		Programs: e.config.Programs,
	}
	e.record.Conversed = e.record.Conversed || run.Converses
	run.Confinement = e.confine(declared, entry.ServeConn)
	p.StartedMS = e.now()
	exit, err := agent.New(declared).Run(ctx, run)
	e.record.Leaks = append(e.record.Leaks, exit.Leaks...)
	if err != nil {
		return "", err
	}
	p.EndedBy, p.Response, p.Dismissed = run.EndedBy, run.Response, run.Dismissed
	if p.Response != nil {
		p.Response.AtMS = record.Milliseconds(run.Answered.Sub(e.gateway.Started))
	}
	select {
	case late := <-e.endings: // it finished by itself before it could be ended
		if p.EndedBy == "" || late == record.OverBudget {
			p.EndedBy = late
		}
	default:
	}
	p.EndedMS, p.ExitCode, p.Stdout, p.Stderr = e.now(), exit.Code, exit.Stdout, exit.Stderr
	e.record.Processes = append(e.record.Processes, p)
	return p.EndedBy, nil
}
