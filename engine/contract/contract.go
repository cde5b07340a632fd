package contract

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/trial"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Contract is the result of one of a tool's examples, against the simulation and the real tool.
type Contract struct {
	Tool, Example string
	Source        spec.Source
	Verdict       record.Verdict
	// Sides names those that were tried: simulation, real.
	Sides []string
	// Breaches say what is wrong. Untried says why the real side was not called.
	Breaches []string
	Untried  string
}

// Run runs each tool's examples against its simulation and its real back end.
func Run(ctx context.Context, plan *engine.Plan) (all []Contract, err error) {
	config := plan.Config()
	set, closeSet, err := plan.OpenUpstreams(ctx, "contract")
	if err != nil {
		return nil, err
	}
	defer closeSet()
	for _, tool := range config.Suite.Tools {
		for _, example := range tool.Examples {
			if ctx.Err() == nil {
				all = append(all, tryExample(config, set, tool, example))
			}
		}
	}
	config.Redactor.Struct(&all)
	return all, nil
}

func tryExample(config trial.Config, real backend.Backend, tool *spec.Tool, example *spec.Example) Contract {
	c := Contract{Tool: tool.Name, Example: example.Name, Source: example.Source, Verdict: record.Skipped}
	args := maps.Clone(example.Args)
	if key, ok := args[tool.IdempotencyKey].(string); ok || tool.IdempotencyKey != "" && args[tool.IdempotencyKey] == nil {
		// Use a new key, or the provider could answer from its record of an earlier check.
		args[tool.IdempotencyKey] = strings.TrimPrefix(key+"-"+engine.NewRunID(time.Now()), "-")
	}
	body, _ := json.Marshal(args)
	try := func(side string, call func() (record.Answer, error)) *record.Answer {
		answer, breaches, err := check(config.Suite, tool, example, side == "real", call)
		c.Sides, c.Verdict = append(c.Sides, side), record.Worse(c.Verdict, record.Passed)
		if err != nil {
			c.Verdict, c.Breaches = record.Worse(c.Verdict, record.Error), append(c.Breaches, fmt.Sprintf("%s: %v", side, err))
			return nil
		}
		for _, breach := range breaches {
			c.Verdict, c.Breaches = record.Failed, append(c.Breaches, side+": "+breach)
		}
		return &answer
	}
	var simulated, actual *record.Answer
	if tool.Simulation != nil {
		simulated = try("simulation", simulation(config, tool, body))
	}
	switch {
	case tool.Upstream == nil && tool.Command == nil:
	case !tool.Real():
		c.Untried = "it writes, and its upstream does not say writes = true"
	case tool.Live() && len(config.Suite.Guards(tool.Name)) > 0:
		c.Untried = "a policy guards it, and its upstream is not a sandbox"
	default:
		actual = try("real", func() (record.Answer, error) {
			outcome, err := real.Call(backend.Request{Tool: tool, Body: body})
			return outcome.Answer, err
		})
	}
	if simulated != nil && actual != nil {
		for _, drift := range drifts(*simulated, *actual) {
			c.Verdict, c.Breaches = record.Failed, append(c.Breaches, "drift: "+drift)
		}
	}
	return c
}

// simulation returns a function that calls the tool through a gateway with no role, policy or real back end.
func simulation(config trial.Config, tool *spec.Tool, body []byte) func() (record.Answer, error) {
	bare := *tool
	bare.Upstream, bare.Roles, bare.Output, bare.Simulation = nil, nil, nil, new(*tool.Simulation)
	bare.Simulation.Emits = nil
	g := gateway.New(gateway.Config{
		Suite: config.Suite.Only(&bare), Scenario: &spec.Scenario{State: config.Suite.State, Limits: spec.Limits{Budget: spec.Budget{Calls: 2}}},
		Seed: config.Seed, Started: time.Now(), Redactor: config.Redactor,
	})
	g.Admit(&spec.Agent{}, 1, 1)
	return func() (record.Answer, error) {
		answer, seen := g.Call(context.Background(), gateway.Request{Tool: tool.Name, Body: body}).Answer, record.Trial{}
		g.Record(&seen)
		if len(seen.Problems) > 0 {
			return answer, errors.New(seen.Problems[0].Message)
		}
		return answer, nil
	}
}
