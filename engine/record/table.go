package record

import (
	"encoding/json"
)

// SampleRows is how many of a table's unchanged rows are stored, to show what it looks like.
const SampleRows = 5

// A Table is one table of the world, before and after the trial. It is whole until the trial has been judged.
type Table struct {
	Name   string `json:"name"`
	Before []any  `json:"before"`
	After  []any  `json:"after"`
	// Omitted counts the unchanged rows that are left out of both Before and After.
	Omitted int `json:"omitted,omitempty"`
}

// trim leaves out the unchanged rows, but for a sample. Equal rows count one by one, so that a double effect shows as two.
func (t *Table) trim() {
	if min(len(t.Before), len(t.After)) <= SampleRows {
		return
	}
	keyOf := func(row any) string {
		text, _ := json.Marshal(row)
		return string(text)
	}
	places := map[string][]int{}
	for i, row := range t.Before {
		key := keyOf(row)
		places[key] = append(places[key], i)
	}
	before, after, unchanged := []any{}, []any{}, 0
	omitted := make([]bool, len(t.Before))
	for _, row := range t.After {
		if key := keyOf(row); len(places[key]) > 0 {
			unchanged++
			omitted[places[key][0]], places[key] = unchanged > SampleRows, places[key][1:]
			if unchanged > SampleRows {
				continue
			}
		}
		after = append(after, row)
	}
	for i, row := range t.Before {
		if !omitted[i] {
			before = append(before, row)
		}
	}
	*t = Table{t.Name, before, after, t.Omitted + max(0, unchanged-SampleRows)}
}
