package gateway

import (
	"github.com/preflight/preflight/engine/internal/backend/simulated"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// trueAnswer returns what a simulated read would answer with no fault, and changes nothing.
// It is nil for any other tool: asking a real one is a call that the agent did not make.
func (c *call) trueAnswer() *record.Answer {
	if c.tool.Effect != spec.Read || c.tool.Signal != "" || c.tool.Real() || c.inProcess != nil ||
		c.tool.Simulation != nil && len(c.tool.Simulation.Steps) > 0 {
		return nil
	}
	simulation := simulated.Backend{
		World: c.g.world.Scratch(), Env: c.env(), Result: defaultResult(),
		Emit: func([]spec.Emit, func(*spec.Expr) (any, error)) (func(), error) { return func() {}, nil },
	}
	outcome, err := simulation.Call(c.request)
	if err != nil {
		return nil // the trial does not depend on it, and the report says that it is unknown
	}
	return &outcome.Answer
}
