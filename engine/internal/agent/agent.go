// Package agent runs each kind of agent: a program, a chat, an HTTP service or an A2A agent.
package agent

import (
	"context"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// An Agent takes one input to its end.
type Agent interface {
	// Run returns when the agent is done or has been ended. An error means that it could not be run at all.
	Run(ctx context.Context, run *Run) (process.Exit, error)
}

// New returns the kind of agent that a block declares.
func New(declared *spec.Agent) Agent {
	if declared.Service == nil && declared.Chat != nil {
		return chat{}
	} else if declared.Service == nil {
		return program{}
	}
	send := (*serviceRequest).post
	if declared.Service.A2A {
		send = (*serviceRequest).sendTask
	}
	if declared.AlreadyRunning() {
		return runningService{send}
	}
	return startedService{send}
}

// A Run is one start of an agent: what the trial gives it, and how it ended.
type Run struct {
	Setting     process.Setting
	Confinement process.Confinement
	Debug       *process.Debug // usually nil
	Programs    *process.Programs
	Input       any
	Redactor    *record.Redactor
	User        *user.Conversation
	// Converses says that the user answers its words. A service keeps its Session through restarts.
	Converses bool
	// SeeksClaims says that its words will be searched for what it claims to have done.
	SeeksClaims bool
	Session     *Session
	Gateway     Gateway
	Clock       Clock
	// Endings delivers the reasons for which the agent must be ended early.
	Endings <-chan record.Ending
	// Guard makes a panic in another goroutine the trial's error.
	Guard func(func() error) error

	// The agent sets these.
	EndedBy   record.Ending
	Response  *record.Response
	Answered  time.Time // when a service gave its last answer
	Dismissed bool      // the conversation was over before the program was
}

// A Gateway is an agent's way to its tools.
type Gateway interface {
	// Admit makes the calls that come next this agent's.
	Admit()
	// Dismiss hears the last calls of an agent whose process has ended.
	Dismiss()
	// Detach shuts out an agent that lives on.
	Detach()
	// Quiet waits until no call has been in flight for a while, counted from since at the earliest.
	Quiet(ctx context.Context, since time.Time, while time.Duration) bool
	// HandedOff reports whether the agent has passed its work to one that is yet to be started.
	HandedOff() bool
}

// A Clock measures the time that counts towards the trial's timeout.
type Clock interface {
	Expired() <-chan time.Time
	Pause() (resume func())
	// Extend allows that much more time, or less if it is negative.
	Extend(time.Duration)
}

// watch returns when the agent is done, or must be ended, and notes why in that case.
func (r *Run) watch(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	case <-r.Clock.Expired():
		r.EndedBy = record.TimedOut
	case r.EndedBy = <-r.Endings:
	}
}
