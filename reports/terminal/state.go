package terminal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

const mostChangedRows = 50

// state prints the rows that a trial added, changed and removed.
func (p *page) state(tables []record.Table) {
	if len(tables) == 0 {
		p.heading(story.StateUnchanged)
		return
	}
	p.heading("State changes")
	for _, table := range tables {
		p.indented(2, plain.of(table.Name))
		changes := rowChanges(table)
		for _, change := range changes[:min(len(changes), mostChangedRows)] {
			p.wrapped([]span{spaces(4), change.mark}, plain.of(clip(change.text, longestInFull)))
		}
		if rest := len(changes) - mostChangedRows; rest > 0 {
			p.indented(4, dim.f("… and %s", prose.Count(rest, "more row")))
		}
	}
}

type rowChange struct {
	mark span
	text string
}

// rowChanges compares a table with itself. Tables have no keys, so only rows with an id can be shown as changed.
func rowChanges(table record.Table) []rowChange {
	compared := story.Compare(table)
	removed, added := compared.Removed, compared.Added
	successors := map[string][]int{}
	for i, row := range added {
		if id := idOf(row); id != "" {
			successors[id] = append(successors[id], i)
		}
	}
	var changes []rowChange
	paired := map[int]bool{}
	for _, row := range removed {
		id := idOf(row)
		if next := successors[id]; len(next) > 0 {
			successors[id], paired[next[0]] = next[1:], true
			changes = append(changes, rowChange{yellow.of("~ "), "id " + id + ": " + fieldChanges(row, added[next[0]])})
		} else {
			changes = append(changes, rowChange{red.of("- "), asJSON(row)})
		}
	}
	for i, row := range added {
		if !paired[i] {
			changes = append(changes, rowChange{green.of("+ "), asJSON(row)})
		}
	}
	return changes
}

func idOf(row any) string {
	if fields, _ := row.(map[string]any); fields["id"] != nil {
		return asJSON(fields["id"])
	}
	return ""
}

func fieldChanges(before, after any) string {
	old, _ := before.(map[string]any)
	now, _ := after.(map[string]any)
	show := func(fields map[string]any, name string) string {
		if value, ok := fields[name]; ok {
			return asJSON(value)
		}
		return "(absent)"
	}
	all := maps.Clone(old)
	maps.Copy(all, now)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if from, to := show(old, name), show(now, name); from != to {
			changes = append(changes, fmt.Sprintf("%s %s → %s", name, from, to))
		}
	}
	return strings.Join(changes, ", ")
}
