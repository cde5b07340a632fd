package world

import "slices"

// spares are the lists of rows that updates to one table have made. An update takes one that no state
// uses any more, and applies the edits that it has missed. Copying the table instead would make
// each update cost as much as the table is long: see BenchmarkWrites/insert_and_update.
type spares struct {
	lists []*spare
	edits []int // the places of updated rows, whether or not their drafts committed
}

type spare struct {
	rows []any // as committed when it was last taken, but for later edits
	seen int   // how many of the edits it has
}

// editable returns a copy of a table's rows that only this draft can see.
func (d *Draft) editable(table string, rows []any) []any {
	if slices.Contains(d.copied, table) {
		return rows
	}
	d.copied = append(d.copied, table)
	if d.stale || len(rows) < indexFrom {
		delete(d.world.spares, table)
		return slices.Clone(rows)
	}
	s := d.world.spares[table]
	if s == nil || len(s.edits) > len(rows) {
		s = &spares{}
		d.world.spares[table] = s
	}
	committed := d.world.tables[table].([]any)
	stale, _ := d.world.stale[table].([]any)
	i := slices.IndexFunc(s.lists, func(l *spare) bool { return !shares(l.rows, committed) && !shares(l.rows, stale) })
	if i < 0 {
		i, s.lists = len(s.lists), append(s.lists, &spare{})
	}
	l := s.lists[i]
	for _, place := range s.edits[l.seen:] {
		if place < len(l.rows) {
			l.rows[place] = rows[place]
		}
	}
	next := append(l.rows, rows[len(l.rows):]...)
	l.rows, l.seen = next[:len(committed)], len(s.edits)
	return next
}

func shares(a, b []any) bool { return cap(a) > 0 && cap(b) > 0 && &a[:1][0] == &b[:1][0] }

// edit replaces a row in a list from [Draft.editable], and notes the place for the other lists.
func (d *Draft) edit(table string, rows []any, place int, row any) {
	rows[place] = row
	if s := d.world.spares[table]; s != nil {
		s.edits = append(s.edits, place)
	}
}
