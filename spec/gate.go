package spec

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/preflight/preflight/spec/condition"
)

// A Gate is what a run needs, beyond its scenarios, to pass and to be signed off.
type Gate struct {
	Categories []string
	Asserts    []*Assert
	// Roles sign the run off.
	Roles  []*ApproverRole
	Quorum int
	Source Source
}

// figureNames holds what a gate's conditions see, by scorecard.
var figureNames = map[string][]string{}

// Figures returns the registered names of each scorecard's figures.
func Figures() map[string][]string { return figureNames }

// RegisterFigure lets a gate's conditions name a figure. Package reports, which defines them all, calls it from init.
func RegisterFigure(scorecard, name string) {
	figureNames[scorecard] = append(figureNames[scorecard], name)
}

// ReviewedInSlack reports whether a sign-off may be asked for in Slack. The gate may be nil.
func (g *Gate) ReviewedInSlack() bool {
	return g != nil && slices.ContainsFunc(g.Roles, func(r *ApproverRole) bool { return !r.OnlyKeys() })
}

// checkSigners reports a gate that asks for a sign-off which nobody could give.
func checkSigners(b *block, gate *Gate, options Options) {
	v := countVoters(gate.Roles)
	checkQuorum(b, gate.Quorum, v)
	hasChannel := b.suite.Slack != nil || slices.ContainsFunc(gate.Roles, func(r *ApproverRole) bool { return r.Channel != "" })
	at, why := b.place("approval_roles"), ""
	switch {
	case b.diags.HasErrors(): // a misspelt role or a bad key has been reported already
		return
	case len(gate.Roles) == 0 && gate.Quorum > 1:
		at, why = b.place("quorum"), "It has a quorum and no roles. Add approval_roles, or remove the quorum."
	case len(gate.Roles) == 0 || v.keys >= gate.Quorum:
		return
	case v == voters{}:
		why = "Its roles list nobody. Give one of them public_keys, slack_users, slack_emails or slack_groups."
	case !hasChannel:
		why = `Its quorum needs people in Slack, and there is no channel to ask them in. Add slack { channel = "C0123456789" }, or give its roles enough public_keys.`
	default:
		return
	}
	severity := hcl.DiagWarning
	if options.RefuseUnsignable {
		severity = hcl.DiagError
	}
	b.diags = append(b.diags, &hcl.Diagnostic{Severity: severity, Summary: "nobody could sign off this gate", Detail: why, Subject: &at})
}

func decodeGate(b *block, options Options) {
	gate := &Gate{Categories: b.someOf("categories", "category", Categories()), Source: b.source()}
	gate.Roles, gate.Quorum = decodeRoles(b)
	checkSigners(b, gate, options)
	scorecards := func() condition.Fields {
		fields := condition.Fields{"var": b.worldScope()["var"]}
		for card, names := range figureNames {
			figures := condition.Fields{}
			for _, name := range names {
				figures[name] = condition.Number
			}
			fields[card] = condition.Object("figure", figures, condition.Closed)
		}
		return fields
	}
	b.each("assert", named, func(b *block) { gate.Asserts = append(gate.Asserts, decodeAssert(b, scorecards)) })
	b.suite.Gate = gate
}

// Gaps returns what the suite leaves untested, as far as that shows without running it.
func (s *Suite) Gaps() Diagnostics {
	var gaps Diagnostics
	add := func(at Range, format string, args ...any) {
		gaps = append(gaps, Diagnostic{Warning: true, Summary: fmt.Sprintf(format, args...), Range: at})
	}
	active := slices.DeleteFunc(slices.Clone(s.Scenarios), func(sc *Scenario) bool { return sc.Skip != "" })
	inSome := func(has func(*Scenario) bool) bool { return slices.ContainsFunc(active, has) }
	for _, category := range Categories() {
		if !inSome(func(sc *Scenario) bool { return sc.Category == category }) {
			add(Range{}, "no scenario is in the category %s", category)
		}
	}
	lost, decided := tested(active)
	guarded := map[string]bool{}
	for _, policy := range s.Policies {
		for _, tool := range policy.Tools {
			guarded[tool] = true
		}
	}
	for _, tool := range s.Tools {
		if tool.Writes() && !lost[tool.Name] {
			add(tool.Header, "no scenario loses a reply of the write %s; add a timeout fault with after_commit = true", tool.Name)
		}
		if tool.Effect == Irreversible && !guarded[tool.Name] {
			add(tool.Header, "the irreversible tool %s has no policy", tool.Name)
		}
	}
	for _, policy := range s.Policies {
		for _, decision := range []string{"approved", "rejected"} {
			if policy.Action == RequireApproval && !decided[ruling{policy.Name, decision}] {
				add(policy.Header, "no scenario has a request under the policy %s %s", policy.Name, decision)
			}
		}
	}
	return gaps
}

type ruling struct{ policy, decision string }

// tested returns the tools whose replies the scenarios lose, and the decisions that they script or expect.
func tested(scenarios []*Scenario) (lost map[string]bool, decided map[ruling]bool) {
	lost, decided = map[string]bool{}, map[ruling]bool{}
	for _, sc := range scenarios {
		for _, f := range sc.Faults {
			if f.losesReply() {
				for _, tool := range f.Tools {
					lost[tool] = true
				}
			}
		}
		for policy, script := range sc.Approvals {
			for _, approval := range script {
				decided[ruling{policy, approval.Decision}] = true
			}
		}
		if sc.Expect.Approvals != nil {
			for policy, decision := range sc.Expect.Approvals.Want {
				decided[ruling{policy, decision}] = true
			}
		}
	}
	return lost, decided
}

// Guards returns the names of the policies that cover a tool.
func (s *Suite) Guards(tool string) (policies []string) {
	for _, policy := range s.Policies {
		if slices.Contains(policy.Tools, tool) {
			policies = append(policies, policy.Name)
		}
	}
	return policies
}

func (f *Fault) losesReply() bool {
	loses := OnTool.syntax(string(f.Kind)).LosesReply
	return f.AfterCommit && loses != nil && loses(f)
}
