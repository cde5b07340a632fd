package world

// A Snapshot is the world as it was before some work that may have to be taken back.
type Snapshot struct {
	tables, stale   map[string]any
	written         bool
	growth, commits int
}

// Snapshot returns the world as it is now. Its tables stay valid whatever commits later.
func (w *World) Snapshot() *Snapshot {
	clear(w.spares) // an update would use their lists again
	return &Snapshot{w.tables, w.stale, w.written, w.growth, w.commits}
}

// State returns the tables as expressions saw them.
func (s *Snapshot) State() map[string]any { return s.tables }

// Rewind takes back the one commit that followed the snapshot. If there have been more, it does nothing and returns false.
func (w *World) Rewind(to *Snapshot) bool {
	if w.commits > to.commits+1 {
		return false
	}
	w.tables, w.stale, w.written, w.growth, w.commits = to.tables, to.stale, to.written, to.growth, to.commits
	clear(w.spares)
	clear(w.indexes)
	return true
}
