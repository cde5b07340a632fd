package gateway

import (
	"net/http"
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// pickFault returns the fault that hits this call, or nil.
func (c *call) pickFault() (_ *spec.Fault, err error) {
	faults := c.g.Scenario.Faults
	counts := func(i int) (holds bool) {
		if err != nil || !slices.Contains(faults[i].Tools, c.Tool) {
			return false
		} else if faults[i].When == nil || c.g.faults.Latched(i) {
			return true
		}
		holds, err = facts.Holds(faults[i].When, c.env())
		return holds
	}
	hit := c.g.faults.Pick(counts, c.canBeHit)
	if hit.Fault != nil {
		c.Fault, c.FaultNumber, c.AfterCommit = string(hit.Fault.Kind), hit.Number, hit.Fault.AfterCommit && !hit.Latched
	}
	return hit.Fault, err
}

// canBeHit spares a read that has no earlier state to return: it would be the true answer, and test nothing.
func (c *call) canBeHit(f *spec.Fault) bool {
	switch {
	case !fault.Of(f).Tool.WorkOf(f).Stale:
		return true
	case c.tool.Real() || c.inProcess != nil:
		return c.earlierRead() != nil
	}
	return c.g.world.HasStale()
}

// applyFault answers a call that a fault has hit.
func (c *call) applyFault(f *spec.Fault) record.Answer {
	if f.Recorded {
		return c.perform(performOptions{recorded: f})
	}
	kind := fault.Of(f).Tool
	work := kind.WorkOf(f)
	actsFirst := c.AfterCommit || kind.Injects || work != fault.Work{}
	if kind.Truthful && !actsFirst {
		return c.performLate(f)
	}
	// The answer is made before the call can commit, so that it cannot reveal whether it did.
	faultAnswer, err := kind.AnswerOf(f, func(e *spec.Expr) (any, error) { return c.g.world.Draft(c.env()).Value(e) })
	if err != nil {
		return c.harnessError(err)
	}
	// A write that is answered with ok: false has not succeeded, as with a real tool. Refused_when need not fit a made-up result.
	if marked, err := facts.MarkRefusal(c.g.Suite, c.tool, faultAnswer); err == nil && c.tool.Writes() {
		faultAnswer = marked
	}
	var withheld *record.Answer
	if work.Stale || !actsFirst && faultAnswer.Status == http.StatusOK {
		withheld = c.trueAnswer()
	}
	var actual record.Answer
	if actsFirst {
		actual = c.perform(performOptions{Work: work})
		if c.Withdrawn {
			return actual
		} else if c.goesToAgent() {
			c.deferFault(f, faultAnswer)
			return actual
		}
	}
	stayed := c.sleep(f.Delay)
	if kind.Injects && stayed {
		return c.inject(f, actual)
	} else if kind.Truthful && stayed {
		c.Actual = withheld
		return actual
	}
	c.reached, c.native, c.Actual = false, nil, withheld
	if actual.Status != 0 {
		c.Actual = &actual
	}
	if !stayed {
		return record.Answer{}
	}
	if kind.KillsAgent {
		// The connection must stay open until the agent is dead, or it would see a disconnect.
		c.g.End(record.Crashed)
		wait[struct{}](c, nil)
	}
	c.wire, c.reached = f.Wire, kind.Result != nil
	return faultAnswer
}

// performLate authorizes the call again after the delay, in which the world may have changed.
func (c *call) performLate(f *spec.Fault) record.Answer {
	stayed := c.sleep(f.Delay)
	if !stayed {
		return record.Answer{}
	}
	if refusal, ok := c.authorize(); !ok {
		return refusal
	}
	return c.perform(performOptions{})
}
