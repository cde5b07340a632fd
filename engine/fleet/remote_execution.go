package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/internal/slot"
	"github.com/preflight/preflight/engine/internal/trial"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A remoteExecution is the coordinator's side of one execution on a worker.
type remoteExecution struct {
	run     *engine.Run
	runInfo *runInfo
	job     trial.Job
	waits   *slot.Waits

	mu          sync.Mutex
	closed      bool
	firstAction string // of its side effects
}

func (r *remoteExecution) send(ctx context.Context, transport Transport) (trial.Result, error) {
	plan, job := r.run.Plan, r.job
	data, err := json.Marshal(order{
		Session: r.runInfo.Session, Scenario: slices.Index(plan.Scenarios(), job.Scenario), ScenarioID: job.ScenarioID,
		Index: job.Index, ID: job.ID, Parked: job.Parked, Terms: r.run.Options.Broker.Terms(job.ScenarioID),
	})
	if err == nil {
		data, err = transport.Send(ctx, data, r.answer)
	}
	if err != nil {
		return trial.Result{}, err
	}
	var got reply
	switch err := jsonvalue.Unmarshal(data, &got); {
	case err != nil:
		return trial.Result{}, fmt.Errorf("a worker's reply cannot be read: %w", err)
	case got.Refusal != "":
		return trial.Result{}, errors.New(plan.Redact(fmt.Sprintf("the worker %s refused the run: %s\nPut that right or stop that worker, then finish the run with --resume %s", got.Worker, got.Refusal, r.run.Folder.Dir)))
	case got.Trial == nil || got.Trial.ID != job.ID || (got.Trial.Verdict == "") != (len(got.Unheard) > 0):
		return trial.Result{}, fmt.Errorf("the worker %s did not reply with the trial that it was sent", got.Worker)
	}
	result := trial.Result{Trial: plan.Config().Storable(got.Trial)} // the coordinator has secrets that the worker lacks
	for _, q := range got.Unheard {
		ticket, err := r.ticketFor(q)
		if err != nil {
			return trial.Result{}, err
		}
		result.Unheard = append(result.Unheard, ticket)
	}
	return result, nil
}

// close returns the action of the first side effect, if any. It allows no more, so a worker that only seemed lost can do no harm.
func (r *remoteExecution) close() (firstAction string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.waits.Close()
	return r.firstAction
}

var errGivenUp = errors.New("the coordinator has given this trial up")

func (r *remoteExecution) answer(ctx context.Context, data []byte) ([]byte, error) {
	var m message
	var answer any
	err := jsonvalue.Unmarshal(data, &m)
	switch {
	case err != nil:
	case m.RunInfo:
		answer = r.runInfo
	case m.SideEffect != nil:
		err = r.allow(*m.SideEffect)
	case m.Decide != nil:
		answer, err = r.decide(ctx, m.Decide)
	case m.Spend != nil:
		err = r.spend(m.Spend)
	default:
		err = errors.New("the coordinator does not know this message; use one version of Preflight everywhere")
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}

func (r *remoteExecution) allow(effect trial.SideEffect) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return errGivenUp
	}
	r.firstAction = cmp.Or(r.firstAction, effect.Action)
	return r.run.NoteSideEffect(r.job, effect)
}

func (r *remoteExecution) decide(ctx context.Context, q *approvalRequest) (approvals.Decision, error) {
	ticket, err := r.ticketFor(q)
	if err != nil {
		return approvals.Decision{}, err
	}
	if ticket.Decision().Result != approvals.Pending {
		return ticket.Decision(), nil
	}
	if err := r.beginWait(); err != nil {
		return approvals.Decision{}, err
	}
	defer r.waits.End()
	r.run.Options.Progress.Waiting(r.job.ScenarioID, r.job.Index, q.PolicyName)
	select {
	case <-ticket.Done():
		return ticket.Decision(), nil
	case <-ctx.Done():
		return approvals.Decision{}, ctx.Err()
	}
}

func (r *remoteExecution) beginWait() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return errGivenUp
	}
	r.waits.Begin()
	return nil
}

func (r *remoteExecution) spend(q *approvalRequest) error {
	ticket, err := r.ticketFor(q)
	if err != nil {
		return err
	}
	if err := r.allow(trial.SideEffect{Action: "use an approval under " + q.PolicyName}); err != nil {
		return err
	}
	return ticket.Spend()
}

// ticketFor asks the run's broker, which knows a request that it has seen before.
func (r *remoteExecution) ticketFor(q *approvalRequest) (*approvals.Ticket, error) {
	request := q.Request
	request.Policy = r.run.Plan.Config().Suite.Policy(q.PolicyName)
	if request.Policy == nil {
		return nil, fmt.Errorf("a worker asked under the policy %q, which the suite does not have", q.PolicyName)
	}
	return r.run.Options.Broker.Ask(request), nil
}
