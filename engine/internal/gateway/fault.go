package gateway

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// faultState is how far one of the scenario's faults has got in this trial.
type faultState struct {
	seen, fired int
	expired     bool // credentials, until they are refreshed
}

// pickFault returns the first fault that is due. Every fault counts the call, so
// "call = 2" is the second call whatever hit the first.
func (c *call) pickFault() (*spec.Fault, error) {
	var picked *spec.Fault
	for i, fault := range c.g.Scenario.Faults {
		if !slices.Contains(fault.Tools, c.Tool) {
			continue
		}
		state := &c.g.faults[i]
		if fault.When != nil && !state.expired {
			if applies, err := facts.Holds(fault.When, c.env()); err != nil {
				return nil, err
			} else if !applies {
				continue
			}
		}
		state.seen++
		due := state.seen >= fault.Call && (fault.Times == spec.Always || state.fired < fault.Times)
		// A stale read before any write would be the true answer, and test nothing.
		if picked != nil || !due && !state.expired || fault.Kind == spec.FaultStaleRead && !c.canBeStale() {
			continue
		}
		picked, c.Fault, c.FaultNumber = fault, string(fault.Kind), i+1
		if !state.expired {
			state.fired++
			state.expired, c.AfterCommit = fault.Kind == spec.FaultAuthExpired, fault.AfterCommit
		}
	}
	return picked, nil
}

func (c *call) canBeStale() bool {
	if c.tool.Real() {
		return c.earlierRead() != nil
	}
	return c.g.world.HasStale()
}

func (c *call) refreshAuth() {
	for i, fault := range c.g.Scenario.Faults {
		if fault.RefreshWith == c.Tool && c.Applied {
			c.g.faults[i].expired = false
		}
	}
}

// suffer answers a call that a fault has hit.
func (c *call) suffer(fault *spec.Fault) record.Answer {
	if fault.Recorded {
		return c.perform(manner{recorded: fault})
	}
	if fault.Kind == spec.FaultSlow && !c.AfterCommit {
		if !c.sleep(fault.Delay) {
			return record.Answer{}
		}
		if refusal, ok := c.clear(); !ok {
			return refusal
		}
		return c.perform(whole)
	}

	told, err := c.lie(fault)
	if err != nil {
		return c.trouble(err)
	}
	var actual record.Answer
	if c.AfterCommit || fault.Kind == spec.FaultStaleRead || fault.Kind == spec.FaultPartialWrite {
		if actual = c.perform(manner{stale: fault.Kind == spec.FaultStaleRead, steps: fault.Steps}); c.Withdrawn {
			return actual
		}
	}
	honest := fault.Kind == spec.FaultSlow || fault.Kind == spec.FaultStaleRead
	stayed := c.sleep(fault.Delay)
	if honest && stayed {
		return actual
	}
	if c.reached, c.native = false, nil; actual.Status != 0 {
		c.Actual = &actual
	}
	if !stayed {
		return record.Answer{}
	}
	if fault.Kind == spec.FaultCrash {
		// The connection must stay open until the agent is dead, or it would see a disconnect.
		c.g.End(record.Crashed)
		wait[struct{}](c, nil)
	}
	c.wire, c.reached = fault.Wire, fault.Kind == spec.FaultReplace
	return told
}

// lie is what the agent is told. It is made before the call can commit, so that it cannot reveal whether it did.
func (c *call) lie(fault *spec.Fault) (record.Answer, error) {
	failure := func(status int, code, message string) (record.Answer, error) {
		answer := record.Answer{Status: status, Code: cmp.Or(fault.Code, code), Message: cmp.Or(fault.Message, message)}
		answer.RetryAfter = int(math.Ceil(fault.RetryAfter.Seconds()))
		if status == http.StatusTooManyRequests && fault.Kind == spec.FaultError {
			answer.RetryAfter = cmp.Or(answer.RetryAfter, 1)
		}
		return answer, nil
	}
	switch fault.Kind {
	case spec.FaultRateLimit:
		return failure(http.StatusTooManyRequests, "rate_limited", "Too many requests.")
	case spec.FaultTimeout, spec.FaultHang:
		return failure(http.StatusGatewayTimeout, "timeout", "The request timed out.")
	case spec.FaultAuthExpired:
		return failure(http.StatusUnauthorized, "auth_expired", "The credentials have expired.")
	case spec.FaultError, spec.FaultPartialWrite:
		status := cmp.Or(fault.Status, http.StatusInternalServerError)
		return failure(status, codeFor(status), cmp.Or(http.StatusText(status), "Error")+".")
	case spec.FaultMalformed:
		return record.Answer{Status: http.StatusOK, Unreadable: true}, nil
	case spec.FaultReplace:
		result, err := c.g.world.Draft(c.env()).Value(fault.Result)
		return success(result), err
	}
	return record.Answer{}, nil
}

func codeFor(status int) string {
	if status == http.StatusInternalServerError {
		return "internal_error"
	}
	return strings.ReplaceAll(strings.ToLower(cmp.Or(http.StatusText(status), "error")), " ", "_")
}
