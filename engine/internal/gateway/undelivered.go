package gateway

import (
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/internal/world"
	"github.com/preflight/preflight/engine/record"
)

// A checkpoint is what an in-process call found when it was applied, which is before the agent has run it.
type checkpoint struct {
	world   *world.Snapshot
	effects []any
	key     *keyUse // of a partial write that it completed, or nil
}

// Deliver is called as the calls of one answer go to the agent, or their refusals to the model. It makes them parallel,
// though they passed the pipeline in order: the model made each without the others' results. It is false if the agent has gone.
func (g *Gateway) Deliver(calls []*InProcessCall) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if slices.ContainsFunc(calls, func(p *InProcessCall) bool { return p.call.caller != g.caller }) {
		return false
	}
	for _, p := range calls {
		c := p.call
		c.EndedMS = g.now()
		delete(c.caller.undelivered, c.Number)
		if p.Runs {
			c.caller.running = append(c.caller.running, p)
		}
	}
	return true
}

// takeBack records that neither the agent nor its model heard of the call, and undoes the effect that was inferred.
func (p *InProcessCall) takeBack() {
	c := p.call
	delete(c.caller.undelivered, c.Number)
	if c.Withdrawn || c.Partial || c.Applied && !c.goesToAgent() { // what Preflight did itself stands
		return
	}
	if c.Notice != "" {
		c.g.notices = slices.Insert(c.g.notices, 0, c.Notice)
	}
	if c.reached {
		c.g.answered[c.Tool]--
	}
	p.undoEffect("never reached the agent")
	p.releaseFault()
	c.Undelivered, c.Answer, c.Actual = true, record.Answer{}, nil
}

// releaseFault leaves a fault that was waiting for the agent's result to another call.
func (p *InProcessCall) releaseFault() {
	if p.fault != nil {
		p.call.g.faults.Undo(p.faultNumber)
	}
	p.fault, p.replacement = nil, nil
}

// undoEffect takes back what a call was booked as having done. If that cannot be, the trial is an error, which gives the reason.
func (p *InProcessCall) undoEffect(reason string) {
	c, g := p.call, p.call.g
	if c.Applied {
		p.releaseKeyAndGrants()
		p.rewindSimulation(reason)
	}
	if i := c.placeInEffects(); i >= 0 {
		g.effects = slices.Concat(g.effects[:i], g.effects[i+1:])
		for _, use := range g.keys {
			if use.effect > i {
				use.effect--
			}
		}
	}
	c.Applied, c.Committed, c.Inferred, c.AppliedMS, c.Replays, c.HandoffTo = false, false, false, 0, 0, ""
	c.effectView, p.before = nil, nil
}

func (p *InProcessCall) rewindSimulation(reason string) {
	c, s := p.call, p.call.tool.Simulation
	if s == nil || len(s.Steps) == 0 && len(s.Emits) == 0 {
		if c.Committed {
			c.g.world.Rewind(p.before.world) // it changed no row, but would keep an earlier call from being rewound
		}
		return
	}
	if len(s.Emits) > 0 || !c.g.world.Rewind(p.before.world) {
		c.addProblem(fmt.Errorf("call %d to %s %s, but its simulation had already sent events or been followed by other changes; "+
			"test this with one call in the model's answer, or without in_process", c.Number, c.Tool, reason))
	}
}

func (p *InProcessCall) releaseKeyAndGrants() {
	c := p.call
	if use := c.keyUse(); use != nil && use.call == c.Number {
		key := toolKey{c.Tool, c.tool.KeyOf(c.Args)}
		delete(c.g.keys, key)
		if p.before.key != nil {
			c.g.keys[key] = p.before.key
		}
	}
	for _, grant := range c.spending {
		if grant.SpentBy == c.Number {
			grant.SpentBy = 0
		}
	}
}

// placeInEffects is -1 for a call that has none.
func (c *call) placeInEffects() int {
	return slices.IndexFunc(c.g.effects, func(view any) bool { return view.(map[string]any)["number"] == float64(c.Number) })
}
