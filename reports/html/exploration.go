package html

import "github.com/preflight/preflight/engine/record"

// toneOf gives a cell of the fault map the colour of a verdict.
func toneOf(s record.Safety) record.Verdict {
	return map[record.Safety]record.Verdict{record.Safe: record.Passed, record.Unsafe: record.Failed, record.NotReached: record.Skipped, record.Undecided: record.Error}[s]
}

// byScenario splits the fault map's calls into one table for each scenario.
func byScenario(rows []record.MapRow) (tables [][]record.MapRow) {
	for i, row := range rows {
		if i == 0 || row.Scenario != rows[i-1].Scenario {
			tables = append(tables, nil)
		}
		tables[len(tables)-1] = append(tables[len(tables)-1], row)
	}
	return tables
}
