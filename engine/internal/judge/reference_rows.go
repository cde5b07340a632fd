package judge

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// compareStates returns the rows and fields that differ. The order of rows does not count, nor do the new ids themselves.
func (t *trial) compareStates(got, want spec.State, ids newIDSet) (differences []record.Value) {
	for _, table := range slices.Sorted(maps.Keys(want)) {
		extra, missing := ids.without(got[table], want[table]), ids.without(want[table], got[table])
		for _, row := range extra {
			at := -1
			if len(differences) < 100 { // pairing is quadratic, and only the first are shown
				at = ids.likest(row, missing)
			}
			if at < 0 {
				differences = append(differences, record.Value{Expr: "a row too many in " + table, Value: t.show(row)})
				continue
			}
			differences = append(differences, t.compareFields(ids, table+t.rowLabel(ids, row, missing[at]), row, missing[at])...)
			missing = slices.Delete(missing, at, at+1)
		}
		for _, row := range missing {
			differences = append(differences, record.Value{Expr: "a row missing from " + table, Value: t.show(row)})
		}
	}
	if len(differences) == 0 && !slices.Equal(ids.links(got), ids.links(want)) {
		return []record.Value{{Expr: "a new id", Value: "shared by other rows than in the reference"}}
	}
	return differences
}

func (t *trial) show(value any) string { return t.brief(condition.Show(value)) }

// compareFields goes into objects, and lists of one length, to name the very field.
func (t *trial) compareFields(ids newIDSet, path string, got, want any) (differences []record.Value) {
	if ids.masked(got) == ids.masked(want) {
		return nil
	}
	gotFields, isObject := got.(map[string]any)
	wantFields, wantsObject := want.(map[string]any)
	gotItems, _ := got.([]any)
	wantItems, _ := want.([]any)
	if isObject && wantsObject {
		names := maps.Clone(gotFields)
		maps.Copy(names, wantFields)
		for _, name := range slices.Sorted(maps.Keys(names)) {
			differences = append(differences, t.compareFields(ids, path+"."+t.brief(name), gotFields[name], wantFields[name])...)
		}
	} else if len(gotItems) == len(wantItems) {
		for i := range gotItems {
			differences = append(differences, t.compareFields(ids, fmt.Sprintf("%s[%d]", path, i), gotItems[i], wantItems[i])...)
		}
	}
	if len(differences) == 0 {
		return []record.Value{{Expr: path, Value: t.show(got) + ", and in the reference " + t.show(want)}}
	}
	return differences
}

// rowLabel gives `[id="o-1"]`, from the ids that two versions of a row share.
func (t *trial) rowLabel(ids newIDSet, got, want map[string]any) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(got)) {
		if isID(name) && got[name] != nil && ids.masked(got[name]) == ids.masked(want[name]) {
			parts = append(parts, name+"="+t.show(got[name]))
		}
	}
	return "[" + strings.Join(parts[:min(len(parts), 2)], ", ") + "]"
}

// A newIDSet holds the random ends of the ids that new_id gave out.
type newIDSet map[string]bool

const newIDEndLength = len("_0123456789ab")

var newIDEnd = regexp.MustCompile(`_[0-9a-f]{12}`)

// masked returns a value as JSON, with each new id's end replaced.
func (ids newIDSet) masked(value any) string {
	return newIDEnd.ReplaceAllStringFunc(asJSON(value), func(end string) string {
		if ids[end] {
			return "_new"
		}
		return end
	})
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // rows hold only what JSON can
	return string(text)
}

// without returns the rows that have no equal among the others.
func (ids newIDSet) without(rows, others []any) (left []map[string]any) {
	if len(rows) > 0 && len(rows) == len(others) && &rows[0] == &others[0] {
		return nil // neither side changed the table
	}
	equals := map[string]int{}
	for _, other := range others {
		equals[ids.masked(other)]++
	}
	for _, row := range rows {
		text := ids.masked(row)
		equals[text]--
		if equals[text] < 0 {
			left = append(left, row.(map[string]any))
		}
	}
	return left
}

// likest returns the place of the candidate that shares most with the row, ids above all, or -1 if none shares anything.
func (ids newIDSet) likest(row map[string]any, candidates []map[string]any) int {
	best, most := -1, 0
	for i, candidate := range candidates {
		shared := 0
		for name, value := range row {
			if same := ids.masked(value) == ids.masked(candidate[name]); same && isID(name) {
				shared += len(row)
			} else if same {
				shared++
			}
		}
		if shared > most {
			best, most = i, shared
		}
	}
	return best
}

// links describes each new id by the rows that hold it, so that a row which points at the wrong new row is seen.
func (ids newIDSet) links(state spec.State) (described []string) {
	if len(ids) == 0 {
		return nil
	}
	holders := map[string][]string{}
	for table, rows := range state {
		for _, row := range rows {
			for _, end := range newIDEnd.FindAllString(asJSON(row), -1) {
				if ids[end] {
					holders[end] = append(holders[end], table+ids.masked(row))
				}
			}
		}
	}
	for _, rows := range holders {
		described = append(described, strings.Join(slices.Sorted(slices.Values(rows)), "\n"))
	}
	slices.Sort(described)
	return described
}
