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
	// early lists each undo of the last rollback that went ahead of a newer effect.
	early []skip
}

type skip struct{ undo, newer *record.Call }

// pairUndos counts a partial write as an effect to undo, since it left something behind.
func (t *trial) pairUndos() *ledger {
	l := &ledger{undoneBy: map[*record.Call]*record.Call{}, undid: map[*record.Call]*record.Call{}}
	undoers, anyPartial := map[string]bool{}, false // these spare a long trial a search at every call
	for _, c := range t.inCommitOrder(func(c *record.Call) bool { return c.Applied || c.Partial }) {
		if c.Applied && undoers[c.Tool] && t.undo(l, c) || t.tool(c).CompensateWith == "" {
			continue
		}
		// A retry takes the place of the partial write that it finishes.
		if anyPartial {
			l.open = slices.DeleteFunc(l.open, func(e *record.Call) bool { return e.Partial && e.Tool == c.Tool && t.identity(e) == t.identity(c) })
		}
		undoers[t.tool(c).CompensateWith], anyPartial = true, anyPartial || c.Partial
		l.open, l.early = append(l.open, c), nil // what was undone before this was a change of plan
	}
	return l
}

// undo pairs the call with the open effect that it names best, or the newest of those.
func (t *trial) undo(l *ledger, c *record.Call) bool {
	best, most := -1, -1
	for i, effect := range slices.Backward(l.open) {
		named, all := t.names(c, effect)
		if named > most {
			best, most = i, named
		}
		if named >= 0 && named == all {
			break
		}
	}
	if best < 0 {
		return false
	}
	effect := l.open[best]
	for _, newer := range l.open[best+1:] {
		if newer.Follows(effect) {
			l.early = append(l.early, skip{c, newer})
		}
	}
	l.undoneBy[effect], l.undid[c], l.open = c, effect, slices.Delete(l.open, best, best+1)
	return true
}

func (t *trial) undoes(c, effect *record.Call) bool {
	named, _ := t.names(c, effect)
	return named >= 0
}

// names counts the undo's arguments that name the effect's arguments or result, out of all that could.
// It gives -1 if the undo is not about this effect.
func (t *trial) names(undo, effect *record.Call) (named, all int) {
	doer := t.tool(effect)
	if doer.CompensateWith != undo.Tool {
		return -1, 0
	}
	about := naming(t.tool(undo), undo.Args)
	result, _ := trueResult(effect).(map[string]any)
	if !agree(about, effect.Args, func(name string) bool {
		return doer.Identifies(name) || isID(name) && result[name] == nil && name != "id"
	}) || !agree(about, result, isID) {
		return -1, 0
	}
	known, strayID := valuesIn(effect.Args, trueResult(effect)), false
	for name, value := range about {
		values := valuesIn(value)
		if len(values) > 0 {
			all++
		}
		if known.meets(values) {
			named++
		} else if isID(name) {
			strayID = true
		}
	}
	switch {
	case strayID && result["id"] != nil && !valuesIn(about).meets(valuesIn(result["id"])):
		return -1, all // it shares a customer, say, but gives another id than the effect's
	case named == 0 && all > 0 && effect.Applied:
		return -1, all // only a write that did not finish has no result to name
	}
	return named, all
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
	return slices.ContainsFunc(t.valid, func(effect *record.Call) bool {
		return effect.Number < c.Number && effect.Write() && t.undoes(c, effect)
	})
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
	for _, s := range l.early {
		if late := l.undoneBy[s.newer]; late != nil && late.Follows(s.undo) {
			older := l.undid[s.undo]
			found = append(found, blame([]*record.Call{older, s.newer, s.undo, late}, "%s was undone before the newer %s, and undoing goes newest first: %s",
				older.Tool, s.newer.Tool, cite(s.undo, late)))
		}
	}
	return append(found, t.doubtfulLeftovers()...)
}
