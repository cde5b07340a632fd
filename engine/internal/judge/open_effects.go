package judge

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
)

// openEffects holds the effects that are still to be undone, so that an undo finds its own without trying them all.
type openEffects struct {
	places map[*record.Call]int // the newest has the highest
	closed map[*record.Call]bool
	lists  map[effectList][]*record.Call // oldest first
}

// An effectList names the effects that one tool undoes: all of them, those with a value, or those that did not finish.
type effectList struct {
	undoTool, value string
	unfinished      bool
}

func (o *openEffects) add(effect *record.Call, undoTool string) {
	o.places[effect] = len(o.places)
	lists := []effectList{{undoTool: undoTool}}
	if !effect.Applied {
		lists = append(lists, effectList{undoTool: undoTool, unfinished: true})
	}
	for value := range effectValues(effect) {
		lists = append(lists, effectList{undoTool: undoTool, value: value})
	}
	for _, name := range lists {
		o.lists[name] = append(o.lists[name], effect)
	}
}

// list drops the closed effects from its end, which is where a search begins.
func (o *openEffects) list(name effectList) []*record.Call {
	effects := o.lists[name]
	for len(effects) > 0 && o.closed[effects[len(effects)-1]] {
		effects = effects[:len(effects)-1]
		o.lists[name] = effects
	}
	return effects
}

// candidates are the effects that one argument of an undo names, in a list for each of its values.
type candidates struct {
	lists [][]*record.Call
	size  int
}

// candidatesFor gives the candidates of each argument that has a value, the fewest first, and then the effects that need not be named.
func (o *openEffects) candidatesFor(undoTool string, about map[string]any) (all []candidates) {
	for _, argument := range about {
		var named candidates
		for value := range valuesIn(argument) {
			effects := o.list(effectList{undoTool: undoTool, value: value})
			named = candidates{append(named.lists, effects), named.size + len(effects)}
		}
		if named.lists != nil {
			all = append(all, named)
		}
	}
	slices.SortFunc(all, func(a, b candidates) int { return a.size - b.size })
	return append(all, candidates{lists: [][]*record.Call{o.list(effectList{undoTool: undoTool, unfinished: len(all) > 0})}})
}

// undoneEffect returns the open effect that the call names best, or the newest of those. It is nil if the call undoes none.
func (t *trial) undoneEffect(o *openEffects, c *record.Call) (best *record.Call) {
	if !c.Applied || len(o.list(effectList{undoTool: c.Tool})) == 0 {
		return nil
	}
	most, all := -1, o.candidatesFor(c.Tool, naming(t.tool(c), c.Args))
	for i, next := range all {
		// An effect that the earlier arguments did not name can be named only by those that are left.
		possible := len(all) - 1 - i
		for _, effects := range next.lists {
			for _, effect := range slices.Backward(effects) {
				if most > possible || most == possible && o.places[effect] <= o.places[best] {
					break
				} else if o.closed[effect] {
					continue
				}
				if named := t.names(c, effect); named > most || named >= 0 && named == most && o.places[effect] > o.places[best] {
					best, most = effect, named
				}
			}
		}
	}
	return best
}
