package gateway

import (
	"net/http"
	"slices"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/backend/simulated"
	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/internal/world"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

type toolKey struct{ tool, key string }

// A keyUse is an idempotency key under which something has been written.
type keyUse struct {
	call         int
	fingerprints []string // the call's, and its model's if the agent's function added arguments
	result       any
	effect       int // its place among the effects, or -1 while it is partial
	stepsDone    int
	locals       world.Locals // of a partial write
	uncertain    bool         // a real system left its fate open
	sent         bool         // a real system took the write
	native       *backend.Native
}

// repeats reports whether the call has the arguments that the key was used with.
func (c *call) repeats(use *keyUse) bool {
	return slices.Contains(use.fingerprints, c.tool.Fingerprint(c.Args))
}

func (c *call) keyUse() *keyUse {
	if key := c.tool.KeyOf(c.Args); key != "" {
		return c.g.keys[toolKey{c.Tool, key}]
	}
	return nil
}

// performOptions are how a fault alters a tool's work.
type performOptions struct {
	fault.Work
	// recorded, an answer block, says that the call succeeds, whatever the world or a real tool would say.
	recorded *spec.Fault
}

// perform does the tool's work for a call that has just been authorized.
func (c *call) perform(options performOptions) record.Answer {
	result := defaultResult()
	use := c.keyUse()
	switch {
	case use != nil && !c.repeats(use):
		return c.refuse(record.ByKey, http.StatusConflict, "idempotency_conflict", "This idempotency key was already used with other arguments.")
	case use != nil && use.sent && c.tool.Sandbox && options.recorded == nil:
		return c.forwardRepeat(use)
	case use != nil && use.stepsDone == 0 && !use.uncertain:
		return c.repeat(use)
	case options.recorded != nil:
		result = options.recorded.Answer
	case (c.tool.Real() || c.inProcess != nil) && options.Stale:
		c.reached = true
		return success(jsonvalue.Unpack(c.earlierRead().Result))
	case c.tool.Real():
		return c.forward()
	}
	stayed := true
	switch c.tool.Signal {
	case spec.SignalApproval:
		result, stayed = c.requestApproval()
	case spec.SignalAsk:
		result, stayed = c.askUser()
	}
	if !stayed {
		return record.Answer{}
	}
	return c.simulate(options, use, result)
}

// repeat answers a committed key as a provider that honours keys would.
func (c *call) repeat(first *keyUse) record.Answer {
	c.Replays, c.reached, c.native = first.call, true, first.native
	return success(jsonvalue.Unpack(first.result))
}

// defaultResult is the answer of a tool that computes none.
func defaultResult() any { return map[string]any{"ok": true} }

func success(result any) record.Answer { return record.Answer{Status: http.StatusOK, Result: result} }

// simulate runs the tool on the world, and books what it did. Earlier is a partial write under the same key, or nil.
func (c *call) simulate(options performOptions, earlier *keyUse, result any) record.Answer {
	simulation := simulated.Backend{
		World: c.g.world, Env: c.env(),
		Result: result, Recorded: options.recorded != nil, Stale: options.Stale, StopAfter: options.StopAfter,
		Emit: func(emits []spec.Emit, value func(*spec.Expr) (any, error)) (func(), error) {
			return c.g.Emit(c.Call, emits, func(e *spec.Expr) (any, error) {
				data, err := value(e)
				c.eventBytes += len(condition.Show(data))
				return data, err
			})
		},
	}
	if earlier != nil {
		simulation.StepsDone, simulation.Locals = earlier.stepsDone, earlier.locals
	}
	if c.inProcess != nil {
		c.inProcess.before = &checkpoint{c.g.world.Snapshot(), c.g.effects, earlier}
	}
	outcome, err := simulation.Call(c.request)
	c.HandoffTo = outcome.HandoffTo
	switch {
	case err != nil:
		return c.harnessError(err)
	case outcome.Rejected:
		c.RefusedBy, c.native = record.ByTool, outcome.Native
	case outcome.StepsDone > 0:
		c.Partial = true
		c.account(&keyUse{stepsDone: outcome.StepsDone, locals: simulation.Locals})
	default:
		c.Applied, c.Committed, c.Result = true, c.tool.Writes(), outcome.Result
		c.account(&keyUse{result: outcome.Result})
	}
	if outcome.SendEvents != nil {
		outcome.SendEvents()
	}
	c.reached = true
	return outcome.Answer
}

// account books a call that took effect, or may have: it spends the approvals and takes the key.
func (c *call) account(use *keyUse) {
	c.AppliedMS = c.g.now()
	earlier := c.keyUse()
	c.spendGrants()
	use.call, use.effect = c.Number, -1
	// A limit must count a write that may have happened, but only once for its key.
	if c.Committed || c.Uncertain {
		c.effectView = facts.Call(c.Call)
		if earlier != nil && earlier.uncertain {
			use.effect, c.g.effects[earlier.effect] = earlier.effect, c.effectView
		} else {
			use.effect, c.g.effects = len(c.g.effects), append(c.g.effects, c.effectView)
		}
	}
	c.takeKey(use)
	if c.Applied {
		c.g.faults.Refresh(c.Tool)
	}
}

// spendGrants spares them where the call only finishes what was begun under its key.
func (c *call) spendGrants() {
	if c.keyUse() != nil {
		return
	}
	for _, grant := range c.spending {
		grant.SpentBy = c.Number
	}
}

func (c *call) takeKey(use *keyUse) {
	if key := c.tool.KeyOf(c.Args); key != "" && c.tool.Effect != spec.Read {
		use.fingerprints = []string{c.tool.Fingerprint(c.Args), c.modelFingerprint}
		c.g.keys[toolKey{c.Tool, key}] = use
	}
}
