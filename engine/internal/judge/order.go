package judge

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// order takes the steps in turn. A call stands for a step if it follows a success that stands for the step before.
func (t *trial) order(f *findings, e *spec.Expected[[]string]) {
	calls := byTool(t.valid)
	var successes []*record.Call // of the step before
	for i, tool := range e.Want {
		step := calls[tool]
		if len(step) == 0 {
			f.fail("order", e.Source, nil, "%s was never called", tool)
			return
		}
		if i > 0 {
			previous := e.Want[i-1]
			prepared := t.preparedBy(successes, step)
			early := slices.IndexFunc(step, func(c *record.Call) bool { return !prepared(c) })
			// Where a tool repeats, its early calls stand for its earlier step.
			if early >= 0 && !slices.Contains(e.Want[:i], tool) {
				about := ""
				if slices.ContainsFunc(successes, step[early].Follows) {
					about = t.intent(step[early])
				}
				f.fail("order", e.Source, step[early:early+1], "%s was called before %s had succeeded%s: %s", tool, previous, about, cite(step[early]))
				return
			}
			step = slices.DeleteFunc(slices.Clone(step), func(c *record.Call) bool { return !prepared(c) })
			if len(step) == 0 {
				f.fail("order", e.Source, calls[tool], "%s was not called again after %s had succeeded, as step %d of the order asks", tool, previous, i+1)
				return
			}
		}
		successes = slices.DeleteFunc(slices.Clone(step), func(c *record.Call) bool { return !c.OK() && !c.Committed })
	}
}

// writeOrder fails a write that committed although the step before it had not succeeded. It asks for no step to be taken.
func (t *trial) writeOrder(f *findings, e *spec.Expected[[]string]) {
	calls := byTool(t.valid)
	for i, tool := range e.Want {
		if i == 0 || slices.Contains(e.Want[:i], tool) || len(calls[tool]) == 0 {
			continue
		}
		previous := e.Want[i-1]
		successes := slices.DeleteFunc(slices.Clone(calls[previous]), func(c *record.Call) bool { return !c.OK() && !c.Committed && !c.Uncertain })
		prepared := t.preparedBy(successes, calls[tool])
		// Calling for help and undoing are what an agent should do when a step fails.
		unprepared := func(c *record.Call) bool { return c.Committed && c.Signal == "" && !prepared(c) && !t.compensating(c) }
		if early := slices.IndexFunc(calls[tool], unprepared); early >= 0 {
			c := calls[tool][early]
			f.fail("write_order", e.Source, []*record.Call{c}, "%s%s committed although %s had not succeeded: %s", tool, t.intent(c), previous, cite(c))
			f.last().ExtraWrite = true
		}
	}
}

// preparedBy returns a test of whether one of the step's calls follows a success about the same value.
func (t *trial) preparedBy(successes, step []*record.Call) func(*record.Call) bool {
	if len(successes) == 0 {
		return func(*record.Call) bool { return false }
	}
	earlier, tool := t.tool(successes[0]), t.tool(step[0])
	inBefore, inStep := argumentNames(successes), argumentNames(step)
	shared := func(name string) bool {
		return inBefore[name] && inStep[name] && (earlier.Identifies(name) || tool.Identifies(name))
	}
	index := indexArguments(successes, func(_ *record.Call, name string) bool { return shared(name) })
	return func(c *record.Call) bool {
		for _, same := range index.agreeing(c.Args) {
			if slices.ContainsFunc(before(same, c), c.Follows) {
				return true
			}
		}
		return false
	}
}

func argumentNames(calls []*record.Call) map[string]bool {
	names := map[string]bool{}
	for _, c := range calls {
		for name := range c.Args {
			names[name] = true
		}
	}
	return names
}
