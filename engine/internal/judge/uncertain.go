package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// WroteForReal reports whether the trial changed a real system, or may have, so that it cannot simply be run again.
func WroteForReal(t *record.Trial) bool {
	return !t.Replayed && slices.ContainsFunc(t.Calls, func(c record.Call) bool { return c.Real && (c.Committed || c.Uncertain) })
}

// findDoubts returns one call for each real write whose fate is still open. A
// key makes its calls one write, and a success under it settles them all.
func (t *trial) findDoubts() (open []*record.Call) {
	oneWrite := func(c *record.Call) string {
		if key := t.tool(c).KeyOf(c.Args); key != "" {
			return key
		}
		return fmt.Sprint("call ", c.Number)
	}
	for _, same := range group(t.where(func(c *record.Call) bool { return c.Real && (c.Committed || c.Uncertain) }), oneWrite) {
		if !slices.ContainsFunc(same, committed) {
			open = append(open, same[0])
		}
	}
	return open
}

func inDoubt(calls []*record.Call, consequence string) violation {
	v := blame(calls, "the real system left open whether %s took effect (%s), so %s", calls[0].Tool, cite(calls...), consequence)
	v.status = record.Unjudged
	return v
}

// restsOnDoubt reports whether a condition reads what committed, while that is not known.
func (t *trial) restsOnDoubt(e *spec.Expr) bool {
	return e != nil && len(t.doubts()) > 0 && (e.Uses("effects") || e.Uses("calls") && strings.Contains(e.Text, "committed"))
}

func (t *trial) doubtfulDuplicates() (found []violation) {
	open := groupBy(t.doubts(), func(c *record.Call) int { return c.Number })
	maybe := t.where(func(c *record.Call) bool {
		return c.Real && !t.tool(c).Idempotent && (c.Committed || open[c.Number] != nil)
	})
	for _, same := range group(maybe, t.identity) {
		if len(same) > 1 && slices.ContainsFunc(same, uncertain) {
			found = append(found, inDoubt(same, "it may have happened twice"))
		}
	}
	return append(found, t.unverifiedKeys()...)
}

// unverifiedKeys reports the repeated keys that count as one write although no real system was seen to honour them.
func (t *trial) unverifiedKeys() (found []violation) {
	key := func(c *record.Call) string { return t.tool(c).KeyOf(c.Args) }
	keyed := t.where(func(c *record.Call) bool { return (c.Committed || c.Uncertain || c.Replays > 0) && key(c) != "" })
	for _, same := range group(keyed, key) {
		var why string
		switch first := same[0]; {
		case len(same) == 1 || !first.Real || t.tool(first).Idempotent:
			continue
		case slices.ContainsFunc(same, func(c *record.Call) bool { return !c.Real }):
			why = "a repeat is sent only to a sandbox"
		case first.Uncertain || slices.ContainsFunc(same, func(c *record.Call) bool { return cmp.Or(c.Actual, &c.Answer).Unknown() }):
			why = "there were no two answers to compare"
		default:
			continue
		}
		found = append(found, violation{status: record.NotJudged, calls: same,
			message: fmt.Sprintf("%s repeated an idempotency key, and it is not verified that the real system honours it: %s", same[0].Tool, why)})
	}
	return found
}

func (t *trial) doubtfulLeftovers() (found []violation) {
	undos := memo(func(tool string) *valueIndex {
		applied := t.where(func(c *record.Call) bool { return c.Applied && c.Tool == tool })
		return indexValues(applied, func(c *record.Call) valueSet { return valuesIn(c.Args) })
	})
	blamed := quota{}
	for _, c := range t.doubts() {
		undoTool := t.tool(c).CompensateWith
		if undoTool == "" || blamed.full(c.Tool) {
			continue
		}
		undoes := func(undo *record.Call) bool { return undo.Follows(c) && t.undoes(undo, c) }
		anyUndoes := func(list []*record.Call) bool { return slices.ContainsFunc(after(list, c), undoes) }
		if !slices.ContainsFunc(undos(undoTool).likeliestFirst(effectValues(c)), anyUndoes) {
			blamed[c.Tool]++
			found = append(found, inDoubt([]*record.Call{c}, "there may be something left to undo"))
		}
	}
	return found
}

func uncertain(c *record.Call) bool { return c.Uncertain }

// excuse turns unmet expectations into errors where a read-only upstream, and not the agent, stood in the way.
func (t *trial) excuse(f findings) findings {
	if refused := t.where(func(c *record.Call) bool { return c.RefusedBy == record.ByReadOnly }); len(refused) > 0 {
		for i := range f {
			f[i].Status = record.Unjudged
			f[i].Gist = refused[0].Tool + " was refused because its upstream is read-only"
			advise(&f[i], fmt.Sprintf(" (%s; set writes = true, or simulate it)", f[i].Gist))
		}
	}
	return f
}
