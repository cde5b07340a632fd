package world

import (
	"fmt"
	"maps"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

const maxRows = 1_000_000

// A Draft is work on the world that takes effect whole, or not at all.
type Draft struct {
	world  *World
	tables map[string]any
	env    condition.Env
}

// Draft begins work on the present state. It takes env over, and sets state and new_id in it.
func (w *World) Draft(env condition.Env) *Draft { return w.draft(w.tables, env) }

// StaleDraft is a view of the state before the latest write. It must not be committed.
func (w *World) StaleDraft(env condition.Env) *Draft { return w.draft(w.stale, env) }

func (w *World) draft(tables map[string]any, env condition.Env) *Draft {
	d := &Draft{world: w, tables: maps.Clone(tables), env: env}
	env["state"], env[condition.NewID] = d.tables, w.NewID
	return d
}

// Reject returns the first of the rejects that applies, or nil.
func (d *Draft) Reject(rejects []spec.Reject) (*spec.Reject, error) {
	for i := range rejects {
		if applies, err := facts.Holds(rejects[i].When, d.env); applies || err != nil {
			return &rejects[i], err
		}
	}
	return nil, nil
}

// Value evaluates an expression over the draft.
func (d *Draft) Value(e *spec.Expr) (any, error) { return facts.Value(e, d.env) }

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
		return nil, &facts.ExprError{Expr: step.Value, Err: fmt.Errorf("the table %s is at its limit of %d rows", step.Table, maxRows)}
	}
	row, err := d.object(step.Value)
	// Appending in place is safe: every earlier state holds a shorter slice.
	return append(rows, row), err
}

func (d *Draft) rewrite(step spec.Step, rows []any) ([]any, error) {
	kept := make([]any, 0, len(rows))
	for _, row := range rows {
		d.env["row"] = row
		hit, err := facts.Holds(step.Where, d.env)
		switch {
		case err != nil:
			return nil, err
		case !hit:
			kept = append(kept, row)
		case step.Op == "update":
			fields, err := d.object(step.Value)
			if err != nil {
				return nil, err
			}
			updated := maps.Clone(row.(map[string]any))
			maps.Copy(updated, fields)
			kept = append(kept, updated)
		}
	}
	return kept, nil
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
	d.world.stale, d.world.tables, d.world.written = d.world.tables, d.tables, true
}

// Commit makes the draft the world's state, as the work of a change or a signal.
func (d *Draft) Commit() {
	if !d.world.written {
		d.world.stale = d.world.tables
	}
	d.world.tables = d.tables
}
