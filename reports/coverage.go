package reports

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Gap is one way in which the run leaves things untested.
type Gap struct {
	Name  string   `json:"name"`
	Label string   `json:"label"`
	Items []string `json:"items"` // empty if there is no such gap
}

// coverageTally notes what the judged trials met.
type coverageTally struct {
	lostReply  map[string]bool
	decided    map[[2]string]bool // policy and decision
	used       map[[2]string]bool // agent and tool
	categories map[string]bool
}

func newCoverageTally() *coverageTally {
	return &coverageTally{map[string]bool{}, map[[2]string]bool{}, map[[2]string]bool{}, map[string]bool{}}
}

func (c *coverageTally) add(s *Scenario, t *record.Trial) {
	c.categories[s.Category] = true
	for i := range t.Calls {
		call := &t.Calls[i]
		c.used[[2]string{call.Agent, call.Tool}] = true
		if call.Committed && call.Unknown() {
			c.lostReply[call.Tool] = true
		}
	}
	for _, a := range t.Approvals {
		c.decided[[2]string{a.Policy, a.Decision}] = true
	}
}

func (c *coverageTally) gaps(m *record.Manifest) []Gap {
	lost, oneSided, unguarded, unneeded := []string{}, []string{}, []string{}, []string{}
	for _, tool := range m.Tools {
		if (&record.Call{Effect: tool.Effect}).Write() && len(tool.GrantedTo) > 0 && !c.lostReply[tool.Name] {
			lost = append(lost, tool.Name)
		}
		if tool.Effect == string(spec.Irreversible) && len(tool.Policies) == 0 {
			unguarded = append(unguarded, tool.Name)
		}
		for _, agent := range tool.GrantedTo {
			if tool.Signal == "" && !c.used[[2]string{agent, tool.Name}] {
				unneeded = append(unneeded, tool.Name+" ("+agent+")")
			}
		}
	}
	for _, policy := range m.Policies {
		both := c.decided[[2]string{policy.Name, "approved"}] && c.decided[[2]string{policy.Name, "rejected"}]
		if policy.Action == string(spec.RequireApproval) && !both {
			oneSided = append(oneSided, policy.Name)
		}
	}
	return []Gap{
		{"empty_categories", "Categories with no judged trial", slices.DeleteFunc(spec.Categories(), func(name string) bool { return c.categories[name] })},
		{"writes_without_lost_reply", "Writes that never met a lost reply", lost},
		{"policies_not_both_ways", "Policies never both approved and rejected", oneSided},
		{"irreversible_without_policy", "Irreversible tools with no policy", unguarded},
		{"granted_but_unused", "Tools granted but never needed", unneeded},
	}
}
