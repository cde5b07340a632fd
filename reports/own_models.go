package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// OwnModelUse is what one of Preflight's own models did in a run. It is no part of the agent's usage.
type OwnModelUse struct {
	Role   record.OwnRole `json:"role"`
	Model  string         `json:"model"`
	Trials int            `json:"trials"`
	Calls  int            `json:"calls"`
	Cost   *float64       `json:"cost"` // nil if any is unknown

	lastTrial string
}

func (s *Summary) addOwnModels(id string, trial *record.Trial) {
	for i := range trial.Parked {
		s.addOwnModels(id, &trial.Parked[i])
	}
	for _, call := range trial.OwnModelCalls {
		at, known := slices.BinarySearchFunc(s.OwnModels, call, func(use OwnModelUse, call record.OwnModelCall) int {
			return cmp.Or(cmp.Compare(call.Role, use.Role), cmp.Compare(use.Model, call.Model))
		})
		if !known {
			s.OwnModels = slices.Insert(s.OwnModels, at, OwnModelUse{Role: call.Role, Model: call.Model, Cost: new(0.0)})
		}
		use := &s.OwnModels[at]
		use.Calls++
		if use.lastTrial != id {
			use.Trials, use.lastTrial = use.Trials+1, id
		}
		if use.Cost == nil || call.Cost == nil {
			use.Cost = nil
		} else {
			*use.Cost += *call.Cost
		}
	}
}

func (use OwnModelUse) caveat() string {
	did, cost := "played the user", "an unknown cost"
	if use.Role == record.Judges {
		did = "judged the agent's words"
	}
	if use.Cost != nil {
		cost = "a cost of " + prose.Cost(*use.Cost)
	}
	return fmt.Sprintf("The model %s %s in %s, at %s, which is not counted as the agent's.", use.Model, did, prose.Count(use.Trials, "trial"), cost)
}
