package spec

import (
	"fmt"
	"slices"
	"time"

	"github.com/preflight/preflight/spec/condition"
)

var decisions = []string{"approved", "rejected", "expired"}

func decodeSlack(b *block) {
	b.require("channel")
	b.suite.Slack = &Slack{
		Channel: b.text("channel"),
		Mode:    b.oneOf("mode", "mode", []string{"socket", "http", "reactions"}),
		Listen:  b.text("listen"),
		Source:  b.source(),
	}
}

func decodePolicies(top *block) {
	top.each("policy", named, decodePolicy)
	for _, syntax := range top.syntax.Body.Blocks {
		if syntax.Type != "tool" || len(syntax.Labels) != 1 {
			continue
		}
		if tool := top.suite.Tool(syntax.Labels[0]); tool != nil && tool.Signal == SignalApproval && top.suite.AskedWith(tool.Name) == nil {
			top.fail(syntax.DefRange(), fmt.Sprintf("the approval tool %q serves no policy", tool.Name), "Add ask_with = %q to the policy that it asks for.", tool.Name)
		}
	}
}

// AskedWith returns the policy that an approval tool serves, or nil.
func (s *Suite) AskedWith(tool string) *Policy {
	return s.policy(func(p *Policy) bool { return p.AskWith == tool })
}

// Policy returns the policy of that name, or nil.
func (s *Suite) Policy(name string) *Policy {
	return s.policy(func(p *Policy) bool { return p.Name == name })
}

func (s *Suite) policy(match func(*Policy) bool) *Policy {
	if i := slices.IndexFunc(s.Policies, match); i >= 0 {
		return s.Policies[i]
	}
	return nil
}

func decodePolicy(b *block) {
	b.require("tools", "action")
	b.notEmpty("tools", `Name the tools that the policy guards, or "*" for all.`)
	b.notEmpty("agents", "Leave it out to cover every agent.")
	policy := &Policy{
		Name:        b.name(),
		Description: b.text("description"),
		Tools:       b.matchTools("tools", b.texts("tools")...),
		Agents:      b.someOf("agents", "agent", b.agentNames),
		Action:      Action(b.oneOf("action", "action", []string{string(Deny), string(RequireApproval), string(RequireConfirmation)})),
		Source:      b.source(),
		Header:      b.header(),
	}
	policy.Roles, policy.Quorum = decodeRoles(b)
	checkPolicyRoles(b, policy)
	policy.Timeout = b.duration("timeout", 15*time.Minute, time.Millisecond)
	decodeAsking(b, policy)
	policy.Condition = b.condition("condition", b.callScope(policy.Tools...))
	for _, name := range []string{"approval_roles", "quorum", "timeout", "ask_with", "covers"} {
		if _, set := b.value(name); set && policy.asksNoApprover() {
			b.fail(b.place(name), fmt.Sprintf("a %s policy takes no %s", policy.Action, name), `Remove it, or set action = "require_approval".`)
		}
	}
	b.suite.Policies, b.policies[policy.Name] = append(b.suite.Policies, policy), policy
}

func (p *Policy) asksNoApprover() bool { return p.Action == Deny || p.Action == RequireConfirmation }

func decodeAsking(b *block, policy *Policy) {
	policy.AskWith = b.oneTool("ask_with")
	if tool := b.suite.Tool(policy.AskWith); tool != nil {
		b.require("covers")
		if tool.Signal != SignalApproval {
			b.fail(b.place("ask_with"), fmt.Sprintf("%q is not an approval tool", tool.Name), `Give it signal = "approval".`)
		}
		if other := b.suite.AskedWith(tool.Name); other != nil {
			b.fail(b.place("ask_with"), fmt.Sprintf("%q already serves the policy %q", tool.Name, other.Name), "Each approval tool serves one policy. Declare another.")
		}
		// Under a wide glob, asking would itself need an approval.
		policy.Tools = slices.DeleteFunc(slices.Clone(policy.Tools), func(name string) bool { return name == tool.Name })
	}
	request := condition.Object("field", condition.Fields{"args": b.argsType(policy.AskWith)}, condition.Closed)
	policy.Covers = b.condition("covers", b.callScope(policy.Tools...).with(condition.Fields{"request": request}))
	if policy.Covers != nil && !b.has("ask_with") {
		b.fail(b.place("covers"), "covers needs ask_with", "Name the agent's approval tool with ask_with, or remove covers to have the gateway hold the call.")
	}
}

// approvalPolicy reports a name that is not that of a require_approval policy.
func (b *block) approvalPolicy(attr, name string) bool {
	at := b.placeOf(attr, name)
	policy := b.policies[name]
	if policy == nil && !b.known(at, "policy", name, b.policyNames) {
		return false
	}
	if policy != nil && policy.asksNoApprover() {
		does := map[Action]string{Deny: "denies, and asks nobody", RequireConfirmation: "asks the user, and no approver"}[policy.Action]
		b.fail(at, fmt.Sprintf("the policy %q %s", name, does), "To expect its refusal, write denied = [%q] in expect.", name)
		return false
	}
	return true
}
