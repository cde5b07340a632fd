package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/world"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

type toolKey struct{ tool, key string }

// A keyUse is an idempotency key under which something has been written.
type keyUse struct {
	call        int
	fingerprint string
	result      any
	effect      int // its place among the effects, or -1 while it is partial
	stepsDone   int
	uncertain   bool // a real system left its fate open
	sent        bool // a real system took the write
	native      *Native
}

func (c *call) keyUse() *keyUse {
	if key := c.tool.KeyOf(c.Args); key != "" {
		return c.g.keys[toolKey{c.Tool, key}]
	}
	return nil
}

// A manner is how a fault bends a tool's work.
type manner struct {
	stale bool
	steps int // stop after this many; 0 for all
	// recorded, an answer block, says that the call succeeds, whatever the world or a real tool would say.
	recorded *spec.Fault
}

var whole = manner{}

// perform does the tool's work for a call that has just been cleared.
func (c *call) perform(how manner) record.Answer {
	var result any = map[string]any{"ok": true}
	use := c.keyUse()
	switch {
	case use != nil && use.fingerprint != c.tool.Fingerprint(c.Args):
		return c.refuse(record.ByKey, http.StatusConflict, "idempotency_conflict", "This idempotency key was already used with other arguments.")
	case use != nil && use.sent && c.tool.Sandbox && how.recorded == nil:
		return c.forwardRepeat(use)
	case use != nil && use.stepsDone == 0 && !use.uncertain:
		return c.repeat(use)
	case how.recorded != nil:
		result = how.recorded.Answer
	case c.tool.Real() && how.stale:
		c.reached = true
		return success(c.earlierRead().Result)
	case c.tool.Real():
		return c.forward()
	}
	if c.tool.Signal == spec.SignalApproval {
		var stayed bool
		if result, stayed = c.requestApproval(); !stayed {
			return record.Answer{}
		}
	}
	answer, err := c.simulate(how, use, result)
	if err != nil {
		return c.trouble(err)
	}
	c.reached = true
	return answer
}

// repeat answers a committed key as a provider that honours keys would.
func (c *call) repeat(first *keyUse) record.Answer {
	c.Replays, c.reached, c.native = first.call, true, first.native
	return success(first.result)
}

func success(result any) record.Answer { return record.Answer{Status: http.StatusOK, Result: result} }

// simulate runs the tool on the world. After a partial write under the same
// key it takes only the steps that are left, as a provider that honours keys would.
func (c *call) simulate(how manner, partial *keyUse, result any) (record.Answer, error) {
	simulation := cmp.Or(c.tool.Simulation, &spec.Simulation{})
	if how.recorded != nil {
		simulation = &spec.Simulation{Steps: simulation.Steps, Emits: simulation.Emits}
	}
	begin := c.g.world.Draft
	if how.stale {
		begin = c.g.world.StaleDraft
	}
	draft := begin(c.env())
	from, to := 0, cmp.Or(how.steps, len(simulation.Steps))
	if partial != nil {
		from, to = partial.stepsDone, max(to, partial.stepsDone)
	} else if reject, err := draft.Reject(simulation.Rejects); err != nil {
		return record.Answer{}, err
	} else if reject != nil {
		return c.refuse(record.ByTool, reject.Status, reject.Code, "%s", cmp.Or(reject.Message, strings.ReplaceAll(reject.Code, "_", " "))), nil
	}
	if err := draft.Apply(simulation.Steps[from:to]); err != nil {
		return record.Answer{}, err
	}
	if how.steps > 0 {
		c.Partial = true
		c.commit(draft, &keyUse{stepsDone: to})
		return record.Answer{}, nil
	}
	result, err := c.result(draft, simulation, result)
	if err != nil {
		return record.Answer{}, err
	}
	send := func() {}
	if len(simulation.Emits) > 0 {
		if send, err = c.g.Emit(c.Call, simulation.Emits, draft.Value); err != nil {
			return record.Answer{}, err
		}
	}
	c.Applied, c.Committed, c.Result = true, c.tool.Writes(), result
	c.commit(draft, &keyUse{result: result})
	send()
	return success(result), nil
}

func (c *call) result(draft *world.Draft, simulation *spec.Simulation, result any) (_ any, err error) {
	if c.tool.HandoffTo != nil {
		to, err := draft.Value(c.tool.HandoffTo)
		if err != nil {
			return nil, err
		}
		c.HandoffTo, _ = to.(string)
	}
	switch {
	case c.tool.Signal == spec.SignalAsk:
		return map[string]any{"reply": c.g.User.Reply(c.Args)}, nil
	case c.tool.Signal == spec.SignalApproval:
		return result, nil
	case simulation.Result != nil:
		if result, err = draft.Value(simulation.Result); err != nil {
			return nil, err
		}
	}
	if c.tool.Output != nil && simulation == c.tool.Simulation {
		if err := c.tool.Output.Validate(result); err != nil {
			return nil, fmt.Errorf("the simulated result of %s breaks its output_schema: %w", c.Tool, err)
		}
	}
	return result, nil
}

// commit makes the draft real, spends the approvals and takes the key, all at once.
func (c *call) commit(draft *world.Draft, use *keyUse) {
	if c.tool.Writes() {
		draft.CommitWrite()
	} else if c.tool.Simulation != nil && len(c.tool.Simulation.Steps) > 0 {
		draft.Commit()
	}
	c.account(use)
}

// account books a call that took effect, or may have.
func (c *call) account(use *keyUse) {
	c.AppliedMS = c.g.now()
	earlier := c.keyUse()
	if earlier == nil {
		for _, grant := range c.spending {
			grant.SpentBy = c.Number
		}
	}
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
	if key := c.tool.KeyOf(c.Args); key != "" && c.tool.Effect != spec.Read {
		use.fingerprint = c.tool.Fingerprint(c.Args)
		c.g.keys[toolKey{c.Tool, key}] = use
	}
	c.refreshAuth()
}
