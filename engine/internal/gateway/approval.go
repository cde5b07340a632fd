package gateway

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
)

type verdict int

const (
	goAhead verdict = iota
	refused
	lookAgain // the world may have moved
)

// approve finds the call an unspent approval for each policy, or says why it has none.
func (c *call) approve(asking []match, env condition.Env) (record.Answer, verdict) {
	c.spending = nil
	var held []match
	for _, m := range asking {
		if m.AskWith == "" {
			held = append(held, m)
		} else if refusal, ok := c.findCover(m, env); !ok {
			return refusal, refused
		}
	}

	changes := len(c.g.changes)
	c.askAll(held)
	if len(c.g.changes) > changes {
		return record.Answer{}, lookAgain
	}
	// A refusal stands even if its policy no longer matches after the wait.
	if i := slices.IndexFunc(c.asked, (*grant).refuses); i >= 0 {
		return c.refuseFor(c.asked[i]), refused
	}
	if pending := slices.DeleteFunc(slices.Clone(c.asked), (*grant).decided); len(pending) > 0 {
		stayed := c.hold(pending...)
		if !stayed {
			return record.Answer{}, refused
		}
		return record.Answer{}, lookAgain
	}
	return record.Answer{}, goAhead
}

// askAll takes the scripted answers first, so that no person is asked about a call that a script refuses.
func (c *call) askAll(held []match) {
	for _, grant := range c.asked {
		c.g.refresh(grant)
	}
	for _, scripted := range []bool{true, false} {
		if !scripted && slices.ContainsFunc(c.asked, func(g *grant) bool { return g.ticket == nil && g.refuses() }) {
			return
		}
		for _, m := range held {
			if c.isScripted(m.Policy) == scripted {
				grant := c.ask(m.Policy, m.ruling.Values)
				m.ruling.Result, m.ruling.Approval = grant.ruled(), grant.Number
				c.spending = append(c.spending, grant)
			}
		}
	}
}

func (c *call) refuseFor(grant *grant) record.Answer {
	if grant.ruled() == record.Rejected {
		return c.refuse(record.ByApproval, http.StatusForbidden, "approval_rejected", "%s",
			strings.TrimSpace("The approvers of "+grant.Policy+" rejected this call. "+grant.Reason))
	}
	return c.refuse(record.ByApproval, http.StatusForbidden, "approval_expired", "Nobody approved this call under the policy %s in time.", grant.Policy)
}

// hold waits until one of the grants is decided, and reports whether the caller is still there.
func (c *call) hold(pending ...*grant) (stayed bool) {
	// Some clients give up without a word, so a repeat that comes this much later takes the call's place.
	const patience = time.Second
	same := c.Tool + c.tool.Fingerprint(c.Args)
	if c.heldSince.IsZero() {
		c.heldSince = time.Now()
		if earlier := c.g.held[same]; earlier != nil && c.heldSince.Sub(earlier.heldSince) >= patience {
			earlier.cancel()
		}
	}
	c.g.held[same] = c
	defer func() {
		if c.g.held[same] == c {
			delete(c.g.held, same)
		}
	}()

	decided := make(chan struct{}, len(pending))
	for _, grant := range pending {
		go func() {
			select {
			case <-grant.decider.Done():
				decided <- struct{}{}
			case <-c.ctx.Done():
			}
		}()
	}
	c.Withdrawn = !wait(c, decided)
	return !c.Withdrawn
}

// requestApproval is the work of an agent's own approval tool.
func (c *call) requestApproval() (result map[string]any, stayed bool) {
	grant := c.ask(c.g.Suite.AskedWith(c.Tool), nil)
	if !grant.decided() {
		stayed = c.hold(grant)
		if !stayed {
			return nil, false
		}
	}
	c.g.refresh(grant)
	c.Rulings = append(c.Rulings, record.Ruling{Policy: grant.Policy, Result: grant.ruled(), Approval: grant.Number})
	reason := grant.Reason
	if grant.ruled() == record.Expired && (reason == "" || grant.ticket != nil) {
		reason = "Nobody decided in time."
	}
	return map[string]any{"approved": grant.ruled() == record.Approved, "reason": reason}, true
}
