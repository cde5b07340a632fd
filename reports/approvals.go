package reports

import (
	"cmp"
	"slices"

	"github.com/preflight/preflight/engine/record"
)

// These bound the approvals that a summary lists. The rest are in trials.jsonl.
const (
	mostByPeople = 1000
	mostScripted = 100
)

// An Approval is one question that was decided, however many trials asked it.
type Approval struct {
	Scenario string         `json:"scenario"`
	Policy   string         `json:"policy"`
	Tool     string         `json:"tool"`
	Args     map[string]any `json:"args"`
	Decision string         `json:"decision"`
	Reason   string         `json:"reason,omitempty"`
	Via      string         `json:"via,omitempty"` // script, terminal or slack
	Votes    []record.Vote  `json:"votes,omitempty"`
}

func byPeople(a record.Approval) bool { return a.Via != "" && a.Via != "script" }

type approvalTally struct {
	seen             map[string]bool
	people, scripted []Approval
	overrides        ratio
	unlisted         int
}

func (t *approvalTally) add(trial *record.Trial) {
	for _, a := range trial.Approvals {
		if t.seen[a.Request] {
			continue
		}
		t.seen[a.Request] = true
		list, most := &t.scripted, mostScripted
		if a.Via != "script" {
			list, most = &t.people, mostByPeople
		}
		if byPeople(a) && (a.Decision == "approved" || a.Decision == "rejected") {
			t.overrides.tick(a.Decision == "rejected")
		}
		if len(*list) == most {
			t.unlisted++
			continue
		}
		*list = append(*list, Approval{trial.Scenario, a.Policy, a.Tool, a.Args, a.Decision, a.Reason, a.Via, a.Votes})
	}
}

// all lists people's decisions first.
func (t *approvalTally) all() []Approval {
	byScenario := func(a, b Approval) int { return cmp.Compare(a.Scenario, b.Scenario) }
	slices.SortStableFunc(t.people, byScenario)
	slices.SortStableFunc(t.scripted, byScenario)
	return append(append([]Approval{}, t.people...), t.scripted...)
}
