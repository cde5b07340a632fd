package world

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

const (
	maxRows   = 1_000_000
	maxDepth  = 1000
	maxTime   = 30 * time.Second // for one step to go through a table
	maxGrowth = 256 << 20        // of all tables together, past the state that the trial began with
)

// A Draft is work on the world that takes effect whole, or not at all.
// Beginning another abandons it.
type Draft struct {
	world  *World
	tables map[string]any
	env    condition.Env
	locals Locals
	stale  bool
	growth int      // the world's, with this work
	shrunk []string // tables that have lost a row
	copied []string // tables whose list of rows is the draft's own
	edited map[column]bool
}

// Draft begins work on the present state. It takes env over, and sets state and new_id in it.
func (w *World) Draft(env condition.Env) *Draft { return w.draft(w.tables, env) }

// StaleDraft is a view of the state before the latest write. It must not be committed.
func (w *World) StaleDraft(env condition.Env) *Draft {
	d := w.draft(w.stale, env)
	d.stale = true
	return d
}

func (w *World) draft(tables map[string]any, env condition.Env) *Draft {
	d := &Draft{world: w, tables: maps.Clone(tables), env: env, growth: w.growth}
	env["state"], env[condition.NewID] = d.tables, w.NewID
	return d
}

// Reject returns the first of the rejects that applies, or nil.
func (d *Draft) Reject(rejects []spec.Reject) (*spec.Reject, error) {
	for i := range rejects {
		if err := d.locals.failureIn(rejects[i].When); err != nil {
			return nil, err
		}
		if applies, err := facts.Holds(rejects[i].When, d.env); applies || err != nil {
			return &rejects[i], err
		}
	}
	return nil, nil
}

// Value evaluates an expression over the draft.
func (d *Draft) Value(e *spec.Expr) (any, error) {
	if err := d.locals.failureIn(e); err != nil {
		return nil, err
	}
	value, err := facts.Value(e, d.env)
	// Conditions do not measure what some functions build, such as toPairs, and rows, results and events all come this way.
	if jsonvalue.Deeper(value, maxDepth) {
		return nil, &facts.ExprError{Expr: e, Err: fmt.Errorf("its value is nested more than %d deep; look for a value that is copied into itself", maxDepth)}
	}
	return value, err
}

// Apply takes the steps in order, each seeing those before it.
func (d *Draft) Apply(steps []spec.Step) error {
	defer delete(d.env, "row")
	for _, step := range steps {
		apply := d.rewrite
		if step.Op == "insert" {
			apply = d.insert
		}
		rows, err := apply(step, d.tables[step.Table].([]any))
		if err != nil {
			return err
		}
		d.tables[step.Table] = rows
	}
	return nil
}

func (d *Draft) insert(step spec.Step, rows []any) ([]any, error) {
	if len(rows) >= maxRows {
		return nil, &facts.ExprError{Expr: step.Value, Err: fmt.Errorf("the table %s is at its limit of %d rows; insert fewer, or delete some", step.Table, maxRows)}
	}
	row, err := d.object(step.Value)
	if err == nil {
		err = d.grow(step, condition.Size(row))
	}
	// Appending in place is safe: every earlier state holds a shorter slice.
	return append(rows, row), err
}

func (d *Draft) grow(step spec.Step, bytes int) error {
	d.growth += bytes
	if d.growth > maxGrowth {
		return &facts.ExprError{Expr: step.Value, Err: fmt.Errorf("the state has grown past its limit of %d MiB in one trial; store less in %s", maxGrowth>>20, step.Table)}
	}
	return nil
}

// rewrite judges every row against the table as it was, and only then changes any.
func (d *Draft) rewrite(step spec.Step, rows []any) ([]any, error) {
	if err := d.locals.failureIn(step.Where); err != nil {
		return nil, err
	}
	places, indexed := d.candidates(step, rows)
	if !indexed {
		places = make([]int, len(rows))
		for i := range places {
			places[i] = i
		}
	}
	hits := map[int]any{}
	started := time.Now()
	for _, i := range places {
		if time.Since(started) > maxTime {
			return nil, &facts.ExprError{Expr: cmp.Or(step.Where, step.Value), Err: fmt.Errorf("going through %s was stopped at the limit of %s; begin where with row.FIELD == VALUE", step.Table, maxTime)}
		}
		row, err := d.rewritten(step, rows[i].(map[string]any))
		if err != nil {
			return nil, err
		} else if row != untouched {
			hits[i] = row
		}
	}
	if len(hits) > 0 {
		rows = d.editable(step.Table, rows)
	}
	for i, row := range hits {
		d.edit(step.Table, rows, i, row)
	}
	if len(hits) > 0 && step.Op == "delete" {
		rows, d.shrunk = slices.DeleteFunc(rows, func(row any) bool { return row == nil }), append(d.shrunk, step.Table)
		delete(d.world.spares, step.Table)
	}
	return rows, nil
}

var untouched any = struct{}{}

// rewritten returns what a step makes of a row: another, nil or untouched.
func (d *Draft) rewritten(step spec.Step, row map[string]any) (any, error) {
	d.env["row"] = row
	if hit, err := facts.Holds(step.Where, d.env); !hit {
		return untouched, err
	} else if step.Op == "delete" {
		d.growth -= condition.Size(row)
		return nil, nil
	}
	fields, err := d.object(step.Value)
	if err != nil {
		return nil, err
	}
	updated := maps.Clone(row)
	for name, value := range fields {
		updated[name] = value
		if !reflect.DeepEqual(row[name], value) {
			if d.edited == nil {
				d.edited = map[column]bool{}
			}
			d.edited[column{step.Table, name}] = true
		}
	}
	return updated, d.grow(step, condition.Size(updated)-condition.Size(row))
}

func (d *Draft) object(e *spec.Expr) (map[string]any, error) {
	value, err := d.Value(e)
	object, ok := value.(map[string]any)
	if err == nil && !ok {
		err = &facts.ExprError{Expr: e, Err: fmt.Errorf("it gives %s, not an object", condition.Show(value))}
	}
	return object, err
}

// CommitWrite makes the draft the world's state, as the work of a write.
func (d *Draft) CommitWrite() {
	d.world.stale, d.world.written = d.world.tables, true
	d.Commit()
}

// Commit makes the draft the world's state, as the work of a change or a signal.
func (d *Draft) Commit() {
	if !d.world.written {
		d.world.stale = d.world.tables
	}
	d.world.tables, d.world.growth = d.tables, d.growth
	d.world.commits++
	maps.DeleteFunc(d.world.indexes, func(c column, _ *index) bool { return d.spoils(c) })
}
