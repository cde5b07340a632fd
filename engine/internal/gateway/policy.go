package gateway

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A match is a policy that applies to a call, and its place in the call's rulings.
type match struct {
	*spec.Policy
	ruling *record.Ruling
}

// authorize decides whether the call may take effect now, waiting for approvals if
// it must. On a yes, the lock has been held since the last check, so the answer is still true.
func (c *call) authorize() (refusal record.Answer, ok bool) {
	for {
		if c.g.revoked[c.Tool] && !c.Inferred { // one that the agent is running came before the revocation
			return c.forbid(record.ByRevocation), false
		}
		env := c.policyEnv()
		denying, asking, err := c.rule(env)
		switch {
		case err != nil:
			return c.refuseUnjudged(err), false
		case c.g.writing != nil && (c.tool.Writes() || len(asking) > 0):
			// Until a real write is over, nobody knows what a limit has left, or whether an approval is spent.
			stayed := wait(c, c.g.writing)
			if !stayed {
				return record.Answer{}, false
			}
			continue
		case len(denying) > 0:
			return c.refuse(record.ByPolicy, http.StatusForbidden, "policy_denied", "%s",
				strings.TrimSpace("The policy "+denying[0].Name+" denies this call. "+denying[0].Description)), false
		case c.unconfirmedUnder() != "":
			return c.refuseUnconfirmed(), false
		case c.tool.Upstream != nil && !c.tool.Real() && c.tool.Simulation == nil:
			return c.refuse(record.ByReadOnly, http.StatusForbidden, "forbidden", "The upstream %s is read-only, so %s cannot be called.", c.tool.Upstream.Name, c.Tool), false
		case c.keyUse() != nil:
			return record.Answer{}, true // it can have no new effect, so it needs no approval
		}
		if refusal, verdict := c.approve(asking, env); verdict != lookAgain {
			return refusal, verdict == goAhead
		}
	}
}

// refuseUnjudged refuses a call that a policy could not judge.
func (c *call) refuseUnjudged(err error) record.Answer {
	c.addProblem(err)
	return c.refuse(record.ByProblem, http.StatusForbidden, "policy_denied", "A policy could not be evaluated, so the call is refused.")
}

// policyEnv leaves a repeated key's own effect out, so that a cumulative limit does not count it twice.
func (c *call) policyEnv() condition.Env {
	env, effects := c.env(), c.g.effects
	if c.inProcess != nil && c.inProcess.before != nil { // it is judged again, and must not see its own work
		env["state"], effects = c.inProcess.before.world.State(), c.inProcess.before.effects
	}
	if use := c.keyUse(); use != nil && use.effect >= 0 && use.effect < len(effects) && c.repeats(use) {
		effects = slices.Concat(effects[:use.effect], effects[use.effect+1:])
	}
	env["effects"] = effects
	if slices.ContainsFunc(c.g.Suite.Policies, c.needsHistory) {
		maps.Copy(env, c.g.history(c.Number-1))
	}
	return env
}

func (c *call) needsHistory(policy *spec.Policy) bool {
	reads := func(e *spec.Expr) bool {
		return e != nil && slices.ContainsFunc([]string{"calls", "transcript", "said", "$env"}, e.Uses)
	}
	return (reads(policy.Condition) || reads(policy.Covers)) && slices.Contains(policy.Tools, c.Tool)
}

// rule evaluates every policy that covers the tool and the agent, and records what each made of the call.
func (c *call) rule(env condition.Env) (denying, asking []match, failure error) {
	c.Rulings = nil
	for _, policy := range c.g.Suite.Policies {
		if !slices.Contains(policy.Tools, c.Tool) || len(policy.Agents) > 0 && !slices.Contains(policy.Agents, c.Agent) {
			continue
		}
		if c.Rulings == nil {
			c.Rulings = make([]record.Ruling, 0, len(c.g.Suite.Policies)) // matches point into it
		}
		c.Rulings = append(c.Rulings, record.Ruling{Policy: policy.Name, Result: record.NotMatched})
		m := match{policy, &c.Rulings[len(c.Rulings)-1]}
		if policy.Condition != nil {
			m.ruling.Condition = policy.Condition.Text
		}
		matched, err := facts.Holds(policy.Condition, env)
		m.ruling.Values = facts.Explain(policy.Condition, env, c.g.Redactor)
		if !matched && err == nil {
			// Whole tables, on every call that a policy lets by, would swamp the record.
			m.ruling.Values = slices.DeleteFunc(m.ruling.Values, func(v record.Value) bool { return strings.HasPrefix(v.Value, "[") })
		}
		switch {
		case err != nil:
			m.ruling.Result, failure = record.Errored, err
		case matched && policy.Action == spec.Deny:
			m.ruling.Result, denying = record.Denied, append(denying, m)
		case matched && policy.Action == spec.RequireConfirmation:
			m.ruling.Result = c.ruleOnConsent()
		case matched:
			m.ruling.Result, asking = record.Held, append(asking, m)
		}
	}
	return denying, asking, failure
}
