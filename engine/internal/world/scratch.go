package world

import "maps"

// Scratch returns a world with the same tables, for a read that must leave no trace, not even in the ids that come next.
func (w *World) Scratch() *World {
	scratch := New(nil, w.seed)
	scratch.tables, scratch.ids = w.tables, maps.Clone(w.ids)
	return scratch
}
