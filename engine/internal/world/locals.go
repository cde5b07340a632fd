package world

import (
	"slices"

	"github.com/preflight/preflight/spec"
)

// Locals are a simulation's named values, as they were when a call began.
type Locals struct {
	values map[string]any
	failed []failedLocal
}

type failedLocal struct {
	name string
	err  error
}

// Define evaluates the locals in order, for the draft's expressions to see. One that fails is an error only in
// an expression that names it, so that a reject can answer first for the row that is not there.
func (d *Draft) Define(locals []spec.Local) Locals {
	if len(locals) == 0 {
		return Locals{}
	}
	d.Restore(Locals{values: make(map[string]any, len(locals))})
	for _, local := range locals {
		var err error
		if local.Value == nil {
			d.locals.values[local.Name] = nil
		} else if d.locals.values[local.Name], err = d.Value(local.Value); err != nil {
			d.locals.failed = append(d.locals.failed, failedLocal{local.Name, err})
		}
	}
	return d.locals
}

// Restore gives the draft the locals of the earlier one whose work it finishes.
func (d *Draft) Restore(locals Locals) { d.locals, d.env[spec.LocalRoot] = locals, locals.values }

// failureIn returns the error of the first failed local that the expression names.
func (l Locals) failureIn(e *spec.Expr) error {
	if e == nil || len(l.failed) == 0 {
		return nil
	}
	named, whole := e.FieldsOf(spec.LocalRoot)
	for _, local := range l.failed {
		if whole || slices.Contains(named, local.name) {
			return local.err
		}
	}
	return nil
}
