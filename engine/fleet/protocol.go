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
	// Send delivers the order to one [Worker], at most once, and returns its reply.
	// Meanwhile answer handles the worker's messages. An error that wraps
	// [ErrWorkerLost] ends only this execution; any other ends the run.
	Send(ctx context.Context, order []byte, answer Line) ([]byte, error)
}

// A Line takes a worker's message to the coordinator, and returns the answer. A message may arrive twice.
type Line func(ctx context.Context, message []byte) ([]byte, error)

// ErrWorkerLost says that an order may have been begun, and will get no reply.
var ErrWorkerLost = errors.New("its worker was lost")

// A runInfo is what a worker needs to rebuild the coordinator's plan, and to check that the two match.
type runInfo struct {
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
	RunInfo    bool              `json:"brief,omitempty"`
	SideEffect *trial.SideEffect `json:"side_effect,omitempty"` // that is about to happen
	Decide     *approvalRequest  `json:"decide,omitempty"`
	Spend      *approvalRequest  `json:"spend,omitempty"`
}

type reply struct {
	Worker  string             `json:"worker"`
	Refusal string             `json:"refusal,omitempty"`
	Trial   *record.Trial      `json:"trial,omitempty"`
	Unheard []*approvalRequest `json:"unheard,omitempty"`
}

// An approvalRequest is a request in the form sent to the coordinator, with its policy by name.
type approvalRequest struct {
	approvals.Request
	PolicyName string `json:"policy"`
}

func newApprovalRequest(request approvals.Request) *approvalRequest {
	return &approvalRequest{request, request.Policy.Name}
}
