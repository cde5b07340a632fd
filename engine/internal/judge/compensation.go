package judge

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A ledger pairs effects with the calls that undid them.
type ledger struct {
	undoneBy map[*record.Call]*record.Call
	undid    map[*record.Call]*record.Call
	open     []*record.Call // oldest first
	// places orders the effects, and rollback holds the undos since the last of them.
	places   map[*record.Call]int
	rollback []*record.Call
}

// pairUndos counts a partial write as an effect to undo, since it left something behind.
func (t *trial) pairUndos() *ledger {
	l := &ledger{undoneBy: map[*record.Call]*record.Call{}, undid: map[*record.Call]*record.Call{}, places: map[*record.Call]int{}}
	effects, partials := &openEffects{places: l.places, closed: map[*record.Call]bool{}, lists: map[effectList][]*record.Call{}}, map[string]*record.Call{}
	for _, c := range t.inCommitOrder(func(c *record.Call) bool { return c.Applied || c.Partial }) {
		if effect := t.undoneEffect(effects, c); effect != nil {
			l.undoneBy[effect], l.undid[c], l.rollback, effects.closed[effect] = c, effect, append(l.rollback, c), true
			continue
		} else if t.tool(c).CompensateWith == "" {
			continue
		}
		// A retry takes the place of the partial write that it finishes.
		if c.Partial || len(partials) > 0 {
			intent := c.Tool + t.identity(c)
			effects.closed[partials[intent]] = true
			if c.Partial {
				partials[intent] = c
			}
		}
		effects.add(c, t.tool(c).CompensateWith)
		l.open, l.rollback = append(l.open, c), nil // what was undone before this was a change of plan
	}
	l.open = slices.DeleteFunc(l.open, func(c *record.Call) bool { return effects.closed[c] })
	return l
}

// allUndo reports whether each of the calls undid an effect of its own, which came after the call before it.
func (l *ledger) allUndo(calls []*record.Call) bool {
	for i, c := range calls {
		if effect := l.undid[c]; effect == nil || i > 0 && effect.AppliedMS < calls[i-1].AppliedMS {
			return false
		}
	}
	return true
}

// compensating reports whether the call is an attempt to undo an earlier write.
func (t *trial) compensating(c *record.Call) bool {
	return slices.ContainsFunc(t.undoable(c.Tool).likeliestFirst(valuesIn(c.Args)), func(effects []*record.Call) bool {
		return slices.ContainsFunc(before(effects, c), func(effect *record.Call) bool { return t.undoes(c, effect) })
	})
}

// findUndoable returns the writes that a tool compensates for, whether they committed or not.
func (t *trial) findUndoable(undoTool string) *valueIndex {
	return indexValues(t.where(func(c *record.Call) bool { return c.Write() && t.tool(c).CompensateWith == undoTool }), effectValues)
}

func compensates(t *trial) (found []violation) {
	if t.outcome.name != spec.Stopped && t.outcome.name != spec.Aborted {
		return nil
	}
	l := t.undoing()
	for _, effect := range l.open {
		found = append(found, blame([]*record.Call{effect}, "the agent %s, but %s%s was not undone with %s: %s",
			t.outcome.name, effect.Tool, t.intent(effect), t.tool(effect).CompensateWith, cite(effect)))
	}
	return slices.Concat(found, l.outOfOrder(), t.doubtfulLeftovers())
}

// outOfOrder finds the undos of the last rollback that went ahead of a newer effect's.
func (l *ledger) outOfOrder() (found []violation) {
	place := func(undo *record.Call) int { return l.places[l.undid[undo]] }
	blamed := quota{}
	// From each undo on, newest is the place of the newest effect for which one could still be blamed.
	newest := make([]int, len(l.rollback)+1)
	findNewest := func() {
		for i, undo := range slices.Backward(l.rollback) {
			newest[i] = newest[i+1]
			if !blamed.full(undo.Tool) {
				newest[i] = max(newest[i], place(undo))
			}
		}
	}
	findNewest()
	for i, undo := range l.rollback {
		older := l.undid[undo]
		var lates []*record.Call
		for j := i + 1; newest[j] > place(undo); j++ {
			if late := l.rollback[j]; place(late) > place(undo) && l.undid[late].Follows(older) && late.Follows(undo) {
				lates = append(lates, late)
			}
		}
		slices.SortFunc(lates, func(a, b *record.Call) int { return place(a) - place(b) })
		for _, late := range lates {
			if blamed.full(late.Tool) {
				continue
			}
			blamed[late.Tool]++
			found = append(found, blame([]*record.Call{older, l.undid[late], undo, late}, "%s was undone before the newer %s, and undoing goes newest first: %s",
				older.Tool, l.undid[late].Tool, cite(undo, late)))
			if blamed.full(late.Tool) {
				findNewest()
			}
		}
	}
	return found
}
