package story

import (
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// StateUnchanged stands for a trial that changed no table.
const StateUnchanged = "The state did not change"

// A TableChange is what a trial did to one table, with a few of the rows that it left alone.
type TableChange struct {
	Name    string `json:"name"`
	Before  int    `json:"before"`
	After   int    `json:"after"`
	Removed []any  `json:"removed,omitempty"`
	Added   []any  `json:"added,omitempty"`
	Same    []any  `json:"same,omitempty"`
}

// Compare counts equal rows one by one, so that a double effect shows as two.
func Compare(t record.Table) TableChange {
	result, unmatched := TableChange{Name: t.Name, Before: len(t.Before) + t.Omitted, After: len(t.After) + t.Omitted}, map[string]int{}
	for _, row := range t.Before {
		unmatched[prose.JSON(row)]++
	}
	for _, row := range t.After {
		if key := prose.JSON(row); unmatched[key] == 0 {
			result.Added = append(result.Added, row)
		} else {
			unmatched[key]--
			if len(result.Same) < record.SampleRows {
				result.Same = append(result.Same, row)
			}
		}
	}
	for _, row := range t.Before {
		if key := prose.JSON(row); unmatched[key] > 0 {
			unmatched[key]--
			result.Removed = append(result.Removed, row)
		}
	}
	return result
}
