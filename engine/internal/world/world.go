// Package world holds one trial's simulated tables.
//
// Rows are never changed in place, nor is a table that some state holds. So a trial starts
// without copying the suite's state, and the state before the last write stays valid for stale reads.
package world

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A World is not safe for concurrent use.
type World struct {
	initial spec.State
	tables  map[string]any
	// stale is the state before the latest write or, until there is one, before the latest change.
	stale   map[string]any
	written bool
	seed    int64
	ids     map[string]int
	growth  int // in bytes
	commits int
	indexes map[column]*index
	spares  map[string]*spares
}

// New returns a world that starts from state.
func New(state spec.State, seed int64) *World {
	w := &World{initial: state, tables: make(map[string]any, len(state)), seed: seed, ids: map[string]int{}, indexes: map[column]*index{}, spares: map[string]*spares{}}
	for name, rows := range state {
		w.tables[name] = slices.Clip(rows) // so that an insert cannot reach another trial's rows
	}
	return w
}

// State returns the tables as expressions see them. They are valid until the next commit.
func (w *World) State() map[string]any { return w.tables }

// HasStale reports whether there is an earlier state to read.
func (w *World) HasStale() bool { return w.stale != nil }

// NewID returns the same ids in every trial of a seed, so that trials which
// pass an id on still ask their approvers the same question.
func (w *World) NewID(prefix string) string {
	w.ids[prefix]++
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s %d", w.seed, prefix, w.ids[prefix]))
	return fmt.Sprintf("%s_%x", prefix, sum[:6])
}

// Changed returns the tables that differ from how they began.
func (w *World) Changed() []record.Table {
	var tables []record.Table
	for _, name := range slices.Sorted(maps.Keys(w.tables)) {
		if before, after := w.initial[name], w.tables[name].([]any); !reflect.DeepEqual(before, after) {
			tables = append(tables, record.Table{Name: name, Before: before, After: slices.Clone(after)})
		}
	}
	return tables
}
