package gateway

import (
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/spec"
)

// nextScripted returns the script's answer to the policy's next request, or nil if a person must decide.
// A script can refuse a live write, but never allow one.
func (c *call) nextScripted(policy *spec.Policy) *spec.Approval {
	answer := c.g.Scenario.Approvals[policy.Name].Answer(c.g.requests[policy.Name])
	decision, ok := c.g.Broker.Scripted(answer)
	if !ok || decision.Result == approvals.Approved && c.guardsAny(policy, (*spec.Tool).Live) {
		return nil
	}
	return answer
}

// isScripted reports whether a script decides this call under the policy.
func (c *call) isScripted(policy *spec.Policy) bool {
	if earlier := c.g.standing[c.question(policy)]; c.stands(earlier) {
		return earlier.ticket == nil
	}
	return c.nextScripted(policy) != nil
}

// A scriptedAnswer is a decision that is pending until its delay is over.
type scriptedAnswer struct {
	decision approvals.Decision
	done     chan struct{}
}

func (g *Gateway) startScripted(answer *spec.Approval, policy *spec.Policy) *scriptedAnswer {
	decision, _ := g.Broker.Scripted(answer)
	if answer.Delay > policy.Timeout {
		decision.Result, decision.Reason = approvals.Expired, ""
	}
	delay := min(answer.Delay, policy.Timeout)
	decision.At = time.Now().Add(delay)
	s := &scriptedAnswer{decision, make(chan struct{})}
	if delay == 0 {
		close(s.done)
		return s
	}
	resume := g.StopClock()
	time.AfterFunc(delay, func() {
		resume()
		close(s.done)
	})
	return s
}

func (s *scriptedAnswer) Done() <-chan struct{} { return s.done }

func (s *scriptedAnswer) Decision() approvals.Decision {
	select {
	case <-s.done:
		return s.decision
	default:
		return approvals.Decision{Result: approvals.Pending, Via: approvals.Script}
	}
}
