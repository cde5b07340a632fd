package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/service"
	"github.com/preflight/preflight/engine/record"
)

// lingering is how long a service that cannot be ended has to give up by itself, before its fixed address is passed on.
const lingering = 3 * time.Second

func (s *start) runService(ctx context.Context) (agent.Exit, error) {
	call, err := service.NewCall(s.setting, s.input, s.redactor)
	if err != nil {
		return agent.Exit{}, fmt.Errorf("the agent %s cannot be called: %w", s.agent.Name, err)
	}
	if s.agent.AlreadyRunning() {
		return s.callRunning(ctx, call)
	}
	if call.Listening(ctx) == nil {
		return agent.Exit{}, fmt.Errorf("something is already listening where the agent %s should, and would be tested in its place; stop it, or use $(PREFLIGHT_PORT)", s.agent.Name)
	}
	process, err := s.launch("")
	if err != nil {
		return agent.Exit{}, err
	}
	defer process.Abandon()
	if err := s.awaitReady(ctx, call, process.Exited()); err != nil || s.process.EndedBy != "" {
		log := s.reap(process)
		if err != nil {
			return log, fmt.Errorf("%w\n%s", err, log.LastLines(20))
		}
		return withLog(agent.Exit{Code: log.Code}, log), nil
	}
	var log agent.Exit
	exit, err := s.exchange(ctx, call, func(<-chan struct{}) { log = s.reap(process) })
	return withLog(exit, log), err
}

func (s *start) callRunning(ctx context.Context, call *service.Call) (agent.Exit, error) {
	if s.agent.Service.Ready != "" {
		if err := s.awaitReady(ctx, call, nil); err != nil {
			return agent.Exit{}, err
		}
	}
	s.admit()
	return s.exchange(ctx, call, func(answered <-chan struct{}) {
		s.gateway.Dismiss()
		s.entry.Forget()
		if s.entry == s.door {
			return
		}
		s.entry.Leave()
		defer s.clock.standStill()()
		select {
		case <-answered:
		case <-ctx.Done():
		case <-time.After(lingering):
		}
	})
}

// awaitReady does not charge the trial for the wait. It gives no error if the agent had to be ended meanwhile.
func (s *start) awaitReady(ctx context.Context, call *service.Call, exited <-chan struct{}) error {
	defer s.clock.standStill()()
	limit := s.agent.Service.ReadyTimeout
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	ready := make(chan error, 1)
	go func() { ready <- s.guard(func() error { return call.AwaitReady(ctx) }) }()
	select {
	case s.process.EndedBy = <-s.endings:
	case <-exited:
		return fmt.Errorf("the agent %s exited before it was ready; its command must stay in the foreground and listen", s.agent.Name)
	case err := <-ready:
		if err != nil {
			return fmt.Errorf("the agent %s was not ready after %s: %w; check where it listens, or raise ready_timeout", s.agent.Name, limit, err)
		}
	}
	return nil
}

// exchange sends the input and waits for the answer. Dismiss comes before it
// hangs up, so that a service which is to be killed gets no warning.
func (s *start) exchange(ctx context.Context, call *service.Call, dismiss func(answered <-chan struct{})) (agent.Exit, error) {
	request, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var answer service.Answer
	var err error
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		err = s.guard(func() (err error) {
			answer, err = call.Send(request, s.gateway.NextReply)
			return err
		})
	}()
	if s.watch(ctx, answered); s.process.EndedBy == "" {
		s.settle(ctx)
	}
	dismiss(answered)
	hangUp()
	<-answered
	if err != nil && (s.process.EndedBy == "" || s.process.EndedBy == record.TimedOut) {
		return answer.Exit, fmt.Errorf("the agent %s cannot be called: %w", s.agent.Name, err)
	}
	s.process.Response = &answer.Response
	return answer.Exit, nil
}

// settle leaves the gateway open while the service goes on calling after its answer, so that those calls are judged too.
// The quiet at the end is Preflight's wait, and does not count towards the timeout.
func (s *start) settle(ctx context.Context) {
	answered, while := time.Now(), s.agent.Service.Settle
	quiet, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		s.entry.Quiet(quiet, answered, while)
	}()
	s.watch(ctx, quiet.Done())
	if deadline := time.Now(); s.process.EndedBy == record.TimedOut && !s.entry.CalledSince(deadline) {
		select {
		case <-quiet.Done():
		case <-time.After(while):
		}
		if !s.entry.CalledSince(deadline) {
			s.process.EndedBy = ""
		}
	}
	if s.process.EndedBy == "" {
		s.clock.refund(while)
	}
}

// withLog puts all that a service printed where a program's stderr would be.
func withLog(exit, log agent.Exit) agent.Exit {
	exit.Stderr = log.Stdout.Join(log.Stderr)
	exit.Leaks = append(exit.Leaks, log.Leaks...)
	return exit
}
