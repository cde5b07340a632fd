package world

import (
	"maps"
	"slices"
)

// IssuedIDs returns every id that NewID has given out.
func (w *World) IssuedIDs() (ids []string) {
	again := New(nil, w.seed)
	for _, prefix := range slices.Sorted(maps.Keys(w.ids)) {
		for range w.ids[prefix] {
			ids = append(ids, again.NewID(prefix))
		}
	}
	return ids
}
