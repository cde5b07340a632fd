package world

import (
	"encoding/json"
	"slices"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// indexFrom is the number of rows below which trying each is quicker.
const indexFrom = 16

type column struct{ table, field string }

// An index finds the committed rows that have a value in a column.
type index struct {
	rows   int // covered so far; inserts only add to the end
	places map[any][]int
	// text and other are samples of the column: a text, and a number or a boolean.
	text, other any
}

// candidates returns, in order, the places of the rows that a step's where may pick.
// If it cannot tell, ok is false and every row must be tried.
func (d *Draft) candidates(step spec.Step, rows []any) (places []int, ok bool) {
	if step.Where == nil || d.stale || len(rows) < indexFrom {
		return nil, false
	}
	field, key, ok := step.Where.Lookup("row", d.env)
	at := column{step.Table, field}
	if !ok || d.spoils(at) {
		return nil, false
	}
	x := d.world.indexes[at]
	if x == nil {
		x = &index{places: map[any][]int{}}
		d.world.indexes[at] = x
	}
	for committed := d.world.tables[step.Table].([]any); x.rows < len(committed); x.rows++ {
		switch value := condition.Key(committed[x.rows].(map[string]any)[field]); value.(type) {
		case string:
			x.places[value], x.text = append(x.places[value], x.rows), value
		case float64, json.Number, bool:
			x.places[value], x.other = append(x.places[value], x.rows), value
		}
	}
	if condition.Clash(key, x.text) || condition.Clash(key, x.other) {
		return nil, false // trying each row finds the one that is an error
	}
	places = slices.Clip(x.places[key])
	for inserted := x.rows; inserted < len(rows); inserted++ {
		places = append(places, inserted)
	}
	return places, true
}

// spoils reports whether the draft has moved the column's rows or changed its values.
func (d *Draft) spoils(c column) bool {
	return slices.Contains(d.shrunk, c.table) || d.edited[c]
}
