package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A trial is one go at a job. It shares nothing with another but the approvers' desk.
type trial struct {
	*runner
	job
	record  *record.Trial
	clock   *clock
	gateway *gateway.Gateway
	door    *door.Server
	urls    door.URLs
	dir     *agent.Folder
	own     map[string]string // variables that every program of the trial gets
	endings chan record.Ending
	setting agent.Setting // of the latest process
}

// runTrial runs a job that holds a slot, and frees the slot. It returns the
// unjudged record, and the tickets whose decision the agent did not stay for.
func (r *runner) runTrial(ctx context.Context, j job) (result *record.Trial, unheard []*approvals.Ticket) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	started := time.Now()
	t := &trial{runner: r, job: j, clock: newClock(r, j.scenario.Timeout), endings: make(chan record.Ending, 1)}
	defer t.clock.release()
	t.record = &record.Trial{
		ID: j.id, Scenario: j.scenarioID, Index: j.index, Seed: r.seed, Started: started.UTC(), Input: j.scenario.Input,
		Processes: []record.Process{}, Calls: []record.Call{},
	}
	t.gateway = gateway.New(gateway.Config{
		Suite: r.suite, Scenario: j.scenario, Seed: r.seed, Started: started, Desk: r.Desk, Redactor: r.redactor,
		TrialID: j.id, End: t.end, Await: func(ticket *approvals.Ticket) { t.await(ctx, ticket) },
	})
	if err := t.run(ctx); err != nil {
		t.problem(err, j.scenario.Source)
	}
	return t.record, t.gateway.Unheard()
}

func (t *trial) run(ctx context.Context) (err error) {
	if t.dir, err = agent.NewFolder(t.scenario.Files); err != nil {
		return err
	}
	defer t.dir.Remove()
	if t.door, err = t.takeDoor(); err != nil {
		return err
	}
	t.urls = t.door.Open(t.gateway)
	defer t.returnDoor(t.door)
	return t.withFacilities(ctx, func() error {
		t.clock.start()
		t.runAgents(ctx)
		t.record.DurationMS = record.Milliseconds(t.clock.stop())
		t.door.Shut()
		t.gateway.Record(t.record)
		return t.gatherEvidence(ctx)
	})
}

// runAgents runs the scenario's agent, again after each crash, and then whoever it handed off to.
func (t *trial) runAgents(ctx context.Context) {
	current, input := t.scenario.Agent, t.scenario.Input
	for turn, attempt := 1, 1; ctx.Err() == nil; {
		ending, err := t.runAgent(ctx, current, input, turn, attempt)
		handoff := t.gateway.Handoff(turn)
		switch {
		case err != nil:
			t.problem(err, current.Source)
			return
		case ending == record.Crashed:
			attempt++
		case ending == "" && handoff != nil && t.suite.Agents[handoff.HandoffTo] != nil:
			current, input, turn, attempt = t.suite.Agents[handoff.HandoffTo], handoff.Args, turn+1, 1
		default:
			return
		}
	}
}

func (t *trial) runAgent(ctx context.Context, a *spec.Agent, input any, turn, attempt int) (record.Ending, error) {
	if err := t.unbuilt[a]; err != nil {
		return "", err
	}
	t.setting = t.settingOf(a, input, attempt)
	command := t.setting.Command(a.Command)
	command.Stdin, command.Redactor = []byte(t.setting.Input), t.redactor
	started := record.Process{Agent: a.Name, Turn: turn, Attempt: attempt, StartedMS: t.now()}

	t.gateway.Admit(a, turn, attempt)
	process, err := agent.Start(command)
	if err != nil {
		t.gateway.Dismiss()
		return "", fmt.Errorf("the agent %s did not start: %w", a.Name, err)
	}
	ending := t.watch(ctx, process)
	exit := process.Wait()
	t.door.Drain()
	t.gateway.Dismiss()
	select {
	case late := <-t.endings: // it exited by itself before it could be ended
		if ending == "" || late == record.OverBudget {
			ending = late
		}
	default:
	}

	started.EndedMS, started.EndedBy, started.ExitCode, started.Stdout, started.Stderr = t.now(), ending, exit.Code, exit.Stdout, exit.Stderr
	t.record.Processes = append(t.record.Processes, started)
	t.record.Leaks = append(t.record.Leaks, exit.Leaks...)
	return ending, nil
}

// watch returns when the process has ended, and says why if that was our doing.
func (t *trial) watch(ctx context.Context, process *agent.Process) (ending record.Ending) {
	select {
	case <-process.Exited():
		return ""
	case <-ctx.Done():
	case <-t.clock.timer.C:
		ending = record.TimedOut
	case ending = <-t.endings:
	}
	if ending == record.Crashed || ending == record.SetAside {
		process.Kill()
	} else {
		process.Stop()
	}
	return ending
}

func (t *trial) end(why record.Ending) {
	select {
	case t.endings <- why:
	default:
	}
}

func (t *trial) await(ctx context.Context, ticket *approvals.Ticket) {
	t.Progress.Waiting(t.scenarioID, t.index, ticket.Policy.Name)
	if !t.clock.pause() {
		t.end(record.SetAside)
		return
	}
	go func() {
		awaitAll(ctx, []*approvals.Ticket{ticket})
		t.clock.resume()
	}()
}

// gatherEvidence reads the folder before any verify command can change it.
func (t *trial) gatherEvidence(ctx context.Context) error {
	for _, artifact := range t.scenario.Expect.Artifacts {
		t.record.Artifacts = append(t.record.Artifacts, t.dir.Artifact(artifact.Path))
	}
	leaks, err := t.dir.Leaks(t.redactor)
	t.record.Leaks = append(t.record.Leaks, leaks...)
	for _, verify := range t.scenario.Expect.Verifies {
		if len(t.record.Problems) == 0 && ctx.Err() == nil {
			t.record.Verifications = append(t.record.Verifications, t.verify(ctx, verify))
		}
	}
	return err
}

func (t *trial) verify(ctx context.Context, verify *spec.Verify) record.Verification {
	// A scenario that expects a timeout may have a very short one.
	ctx, cancel := context.WithTimeout(ctx, max(t.scenario.Timeout, 30*time.Second))
	defer cancel()
	setting := t.setting
	setting.Agent, setting.Input = t.scenario.Agent, inputText(t.scenario.Input)
	command := setting.Command(verify.Command)
	command.Redactor = t.redactor
	exit, err := agent.Run(ctx, command)
	result := record.Verification{Name: verify.Name, ExitCode: exit.Code, Output: record.Output{Head: exit.Stdout.String() + exit.Stderr.String()}}
	if err != nil {
		result.Problem = "the command gave no result: " + err.Error()
	}
	return result
}

func (t *trial) problem(err error, at spec.Source) {
	t.record.Problems = append(t.record.Problems, facts.Problem(err, at))
}

func (t *trial) now() float64 { return record.Milliseconds(time.Since(t.gateway.Started)) }

func inputText(input any) string {
	if text, ok := input.(string); ok || input == nil {
		return text
	}
	return condition.Show(input)
}
