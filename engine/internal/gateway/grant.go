package gateway

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A question is what a decision covers: exactly these arguments, less the key.
type question struct{ policy, tool, args string }

// A grant is this trial's use of a decision. It is good for one effect.
type grant struct {
	record.Approval
	round  int               // how many times the trial has asked this question
	ticket *approvals.Ticket // nil for a script
	// decider is the ticket, or a script's answer.
	decider interface {
		Done() <-chan struct{}
		Decision() approvals.Decision
	}
}

func (g *grant) ruled() record.Ruled {
	switch approvals.Result(g.Decision) {
	case approvals.Pending:
		return record.Held
	case approvals.Approved:
		return record.Approved
	case approvals.Rejected:
		return record.Rejected
	}
	return record.Expired // with no approver available, the agent sees an expiry
}

func (g *grant) decided() bool { return g.ruled() != record.Held }
func (g *grant) refuses() bool { return g.ruled().Refuses() }

func (c *call) question(policy *spec.Policy) question {
	return question{policy.Name, c.Tool, c.tool.Fingerprint(c.Args)}
}

// stands reports whether an earlier decision still answers this call. A scripted refusal
// gives way to the script's next answer, so that a script can say no and then yes.
func (c *call) stands(earlier *grant) bool {
	if earlier == nil || earlier.SpentBy != 0 {
		return false
	}
	answersLeft := c.g.requests[earlier.Policy] < len(c.g.Scenario.Approvals[earlier.Policy])
	return earlier.ticket != nil || !earlier.refuses() || !answersLeft || slices.Contains(c.asked, earlier)
}

// ask returns the grant that stands for this call under the policy, and asks for one if none does.
func (c *call) ask(policy *spec.Policy, why []record.Value) *grant {
	q := c.question(policy)
	standing := c.g.standing[q]
	if !c.stands(standing) {
		round := 1
		if standing != nil {
			round += standing.round
		}
		standing = c.newGrant(policy, q, round, why)
		c.g.standing[q] = standing
		c.g.requests[policy.Name]++
		c.g.grants = append(c.g.grants, standing)
		c.fireChanges(func(change *spec.Change) bool { return change.DuringApproval == policy.Name })
	}
	c.g.refresh(standing)
	if !slices.Contains(c.asked, standing) {
		c.asked = append(c.asked, standing)
	}
	return standing
}

// guardsAny looks at the tools that a decision is for: this one, or any that an asked policy guards.
func (c *call) guardsAny(policy *spec.Policy, is func(*spec.Tool) bool) bool {
	if c.g.Replaying {
		return false
	} else if policy.AskWith == "" {
		return is(c.tool)
	}
	return slices.ContainsFunc(policy.Tools, func(name string) bool { return is(c.g.Suite.Tool(name)) })
}

func (c *call) newGrant(policy *spec.Policy, q question, round int, why []record.Value) *grant {
	live, sharedBy := c.guardsAny(policy, (*spec.Tool).Live), c.g.Scenario.ID
	if live {
		sharedBy = c.g.TrialID
	}
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", sharedBy, q, round))
	g := &grant{round: round, Approval: record.Approval{
		Number: len(c.g.grants) + 1, Request: fmt.Sprintf("%x", id[:12]), Policy: policy.Name,
		Tool: c.Tool, Args: c.Args, Call: c.Number, Decision: string(approvals.Pending), AskedMS: c.g.now(),
	}}
	if answer := c.nextScripted(policy); answer != nil {
		g.decider = c.g.startScripted(answer, policy)
		c.g.refresh(g)
		return g
	}
	redactor := c.g.Redactor
	request := approvals.Request{
		ID: g.Request, Suite: c.g.Suite.Name, Scenario: redactor.String(c.g.Scenario.ID), Agent: c.Agent, Tool: c.Tool,
		Args: redactor.Value(c.Args).(map[string]any), Policy: policy, Recent: c.recent(), UserSaid: c.userSaid(),
		Real: c.guardsAny(policy, (*spec.Tool).Real), Live: live,
	}
	for _, value := range why {
		request.Values = append(request.Values, condition.Value{Expr: redactor.String(value.Expr), Value: value.Value})
	}
	g.ticket, g.Unheard = c.g.Broker.Ask(request), true
	g.decider = g.ticket
	c.g.refresh(g)
	if !g.decided() {
		c.g.Await(g.ticket)
	}
	return g
}

// refresh copies the state of a grant's decision into its record.
func (g *Gateway) refresh(grant *grant) {
	if grant.decided() {
		return
	}
	decision := grant.decider.Decision()
	grant.Decision, grant.Reason, grant.Via, grant.Votes = string(decision.Result), decision.Reason, decision.Via, nil
	for _, vote := range decision.Votes {
		grant.Votes = append(grant.Votes, record.Vote{Voter: vote.Voter, Name: vote.Name, Approve: vote.Approve, Reason: vote.Reason, At: vote.At})
	}
	var by []string
	for _, vote := range decision.Deciders() {
		by = append(by, vote.Voter)
	}
	if grant.ticket == nil {
		by = []string{approvals.Script}
	}
	grant.By = strings.Join(by, ", ")
	if grant.decided() {
		grant.DecidedMS = max(grant.AskedMS, record.Milliseconds(decision.At.Sub(g.Started)))
	}
}
