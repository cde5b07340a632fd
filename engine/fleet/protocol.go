// Package fleet runs trials on other machines. A [Coordinator] sends orders over a [Transport], and each [Worker] executes them.
package fleet

import (
	"context"
	"errors"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/internal/trial"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
)

// A Transport carries orders to workers. Orders, messages and replies are JSON of any size, with no secret in them.
type Transport interface {
	// Send has one [Worker] Do the order, at most once, and returns its reply.
	// Meanwhile answer takes the worker's messages. An error that wraps
	// [ErrWorkerLost] costs this execution, and any other ends the run.
	Send(ctx context.Context, order []byte, answer Line) ([]byte, error)
}

// A Line takes a worker's message to the coordinator, and returns the answer. A message may arrive twice.
type Line func(ctx context.Context, message []byte) ([]byte, error)

// ErrWorkerLost says that an order may have been begun, and will get no reply.
var ErrWorkerLost = errors.New("its worker was lost")

// A brief is what a worker needs to make the coordinator's plan again, and to check that it has.
type brief struct {
	// Session is new for each process that works on a run, so that a resumed run is loaded and built afresh.
	Session   string           `json:"session"`
	Selection record.Selection `json:"selection"`
	Shard     engine.Shard     `json:"shard"`
	Values    map[string]any   `json:"values"` // of the variables that hold no secret
	Traced    bool             `json:"traced,omitempty"`
	// Manifest has only the run's id and seed, and what says which suite and agents it is of.
	Manifest record.Manifest `json:"manifest"`
}

// An order asks for one execution of a job.
type order struct {
	Session string `json:"session"`
	// Scenario is a position in the plan, because an id may hold a secret.
	Scenario   int             `json:"scenario"`
	ScenarioID string          `json:"scenario_id"`
	Index      int             `json:"index"`
	ID         string          `json:"id"`
	Parked     []record.Trial  `json:"parked,omitempty"`
	Terms      approvals.Terms `json:"terms"`
}

// A message has one field set.
type message struct {
	Brief      bool              `json:"brief,omitempty"`
	SideEffect *trial.SideEffect `json:"side_effect,omitempty"` // that is about to happen
	Decide     *question         `json:"decide,omitempty"`
	Spend      *question         `json:"spend,omitempty"`
}

// A reply has a refusal, or a trial.
type reply struct {
	Worker  string        `json:"worker"`
	Refusal string        `json:"refusal,omitempty"`
	Trial   *record.Trial `json:"trial,omitempty"`
	Unheard []*question   `json:"unheard,omitempty"`
}

// A question is a request for approval as it travels.
type question struct {
	approvals.Request
	PolicyName string `json:"policy"`
}

func questionOf(request approvals.Request) *question {
	return &question{request, request.Policy.Name}
}
