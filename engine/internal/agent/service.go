package agent

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/record"
)

// A protocol sends a request, and returns when the service has answered or ctx has ended.
// An error means that the agent was never reached.
type protocol func(*serviceRequest, context.Context, *Run) (response, error)

func (r *Run) request(message any) (*serviceRequest, error) {
	call, err := newRequest(r.Setting, message, r.messages(user.Text(message)), r.Redactor)
	if err != nil {
		return nil, fmt.Errorf("the agent %s cannot be called: %w", r.Setting.Agent.Name, err)
	}
	call.client.Jar = r.Session.cookies
	return call, nil
}

// A startedService is started for one conversation, and ended after it.
type startedService struct{ send protocol }

func (s startedService) Run(ctx context.Context, run *Run) (process.Exit, error) {
	call, err := run.request(run.Input)
	if err != nil {
		return process.Exit{}, err
	}
	if call.listening(ctx) == nil {
		return process.Exit{}, fmt.Errorf("something is already listening where the agent %s should, and would be tested in its place; stop it, or use $(PREFLIGHT_PORT)", run.Setting.Agent.Name)
	}
	started, err := run.launch("", nil)
	if err != nil {
		return process.Exit{}, err
	}
	defer started.Abandon()
	if err := run.awaitReady(ctx, call, started.Exited()); err != nil || run.EndedBy != "" {
		log := run.reap(started)
		if err != nil {
			return log, fmt.Errorf("%w\n%s", err, log.LastLines(20))
		}
		return withLog(process.Exit{Code: log.Code}, log), nil
	}
	var log process.Exit
	exit, err := run.exchange(ctx, s.send, func(<-chan struct{}) { log = run.reap(started) })
	return withLog(exit, log), err
}

// A runningService was there before the trial, and cannot be ended.
type runningService struct{ send protocol }

func (s runningService) Run(ctx context.Context, run *Run) (process.Exit, error) {
	// It has this long to give up by itself, before its fixed address goes to the next trial.
	const grace = 3 * time.Second
	call, err := run.request(run.Input)
	if err == nil && run.Setting.Agent.Service.Ready != "" {
		err = run.awaitReady(ctx, call, nil)
	}
	if err != nil {
		return process.Exit{}, err
	}
	run.Gateway.Admit()
	return run.exchange(ctx, s.send, func(answered <-chan struct{}) {
		run.Gateway.Detach()
		if run.Setting.Agent.GatewayAddress == "" {
			return
		}
		defer run.Clock.Pause()()
		select {
		case <-answered:
		case <-ctx.Done():
		case <-time.After(grace):
		}
	})
}

// awaitReady does not charge the trial for the wait. It gives no error if the agent had to be ended meanwhile.
func (r *Run) awaitReady(ctx context.Context, call *serviceRequest, exited <-chan struct{}) error {
	defer r.Clock.Pause()()
	limit := r.Setting.Agent.Service.ReadyTimeout
	if r.Debug != nil {
		limit = math.MaxInt64
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	ready := make(chan error, 1)
	go func() { ready <- r.Guard(func() error { return call.awaitReady(ctx) }) }()
	select {
	case r.EndedBy = <-r.Endings:
	case <-exited:
		return fmt.Errorf("the agent %s exited before it was ready; its command must stay in the foreground and listen", r.Setting.Agent.Name)
	case err := <-ready:
		if err != nil {
			return fmt.Errorf("the agent %s was not ready after %s: %w; check where it listens, or raise ready_timeout", r.Setting.Agent.Name, limit, err)
		}
	}
	return nil
}

// exchange holds the conversation, which may have one turn. Dismiss comes before it
// hangs up, so that a service which is to be killed gets no warning.
func (r *Run) exchange(ctx context.Context, send protocol, dismiss func(answered <-chan struct{})) (process.Exit, error) {
	request, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var answer response
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		err = r.Guard(func() (err error) {
			answer, err = r.converse(request, send)
			return err
		})
	}()
	r.watch(ctx, answered)
	if r.EndedBy == "" && ctx.Err() == nil {
		r.settle(ctx, answer.at)
	}
	dismiss(answered)
	hangUp()
	<-answered
	if err != nil && (r.EndedBy == "" || r.EndedBy == record.TimedOut) {
		return answer.Exit, fmt.Errorf("the agent %s cannot be called: %w", r.Setting.Agent.Name, err)
	}
	r.Response, r.Answered = &answer.Response, cmp.Or(answer.asked, answer.at, time.Now())
	return answer.Exit, nil
}

// settle leaves the gateway open while the service goes on calling after its answer, so that those calls are judged too.
func (r *Run) settle(ctx context.Context, answered time.Time) {
	defer r.lendSettle()()
	quiet, cancel := context.WithCancel(ctx)
	defer cancel()
	settled := make(chan struct{})
	go func() {
		defer close(settled)
		r.Gateway.Quiet(quiet, answered, r.Setting.Agent.Service.Settle)
	}()
	r.watch(ctx, settled)
}

// lendSettle keeps the quiet that Preflight waits for out of the timeout, while the calls before it still count.
// Repay takes back what the wait did not use.
func (r *Run) lendSettle() (repay func()) {
	settle, began := r.Setting.Agent.Service.Settle, time.Now()
	r.Clock.Extend(settle)
	return func() { r.Clock.Extend(min(0, time.Since(began)-settle)) }
}

// withLog puts all that a service printed where a program's stderr would be.
func withLog(exit, log process.Exit) process.Exit {
	exit.Stderr = log.Stdout.Join(log.Stderr)
	exit.Leaks = append(exit.Leaks, log.Leaks...)
	return exit
}
