package judge

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/world"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// reference compares the final state with the one that the reference's calls leave.
func (t *trial) reference(f *findings, e *spec.Expected[[]spec.ReferenceCall]) {
	w, err := t.playReference(e.Want)
	if err != nil {
		f.unjudged("reference", e.Source, nil, err.Error())
		return
	}
	want := maps.Clone(t.scenario.State)
	for _, table := range w.Changed() {
		want[table.Name] = table.After
	}
	got, ids := t.finalState(), newIDSet{}
	for _, id := range slices.Concat(t.NewIDs, w.IssuedIDs()) {
		ids[id[len(id)-newIDEndLength:]] = true
	}
	if differences := t.compareStates(got, want, ids); len(differences) > 0 {
		const most = 10
		f.fail("reference", e.Source, t.where(committed), "the final state is not the reference's, in %s", plural(len(differences), "place"))
		f.last().Values = differences[:min(len(differences), most)]
		f.last().ExtraWrite = t.wroteBeyond(e.Want) && ids.changedBeyond(t.scenario.State, got, want)
	}
	t.tracelessWrites(f, e)
}

// wroteBeyond reports whether a write that changes tables lasts, and neither the reference nor effects asks for it.
// Where identity lists no arguments, other arguments may be a poor try at the same write, so the writes are counted.
func (t *trial) wroteBeyond(reference []spec.ReferenceCall) bool {
	wanted, left := map[string]bool{}, map[*spec.Tool]int{}
	for _, c := range reference {
		wanted[c.Tool.Name+c.Tool.IdentityOf(c.Args)] = true
		left[c.Tool]++
	}
	for _, same := range group(t.lastingWrites(), t.identity) {
		tool := t.tool(same[0])
		if _, referenced := left[tool]; !changesTables(tool) || !t.needsNaming(tool) || !referenced && t.scenario.Expect.Effects != nil {
			continue
		}
		left[tool]--
		if left[tool] < 0 || len(tool.Identity) > 0 && !wanted[tool.Name+t.identity(same[0])] {
			return true
		}
	}
	return false
}

// changedBeyond reports whether a row was added, changed or deleted otherwise than in the reference. If not, work is only missing.
func (ids newIDSet) changedBeyond(start, got, want spec.State) bool {
	for table := range want {
		extra, missing := ids.without(got[table], want[table]), ids.without(want[table], got[table])
		atStart := map[string]bool{}
		for _, row := range start[table] {
			atStart[ids.masked(row)] = true
		}
		isOld := func(row map[string]any) bool { return atStart[ids.masked(row)] }
		if slices.ContainsFunc(missing, isOld) || len(slices.DeleteFunc(extra, isOld)) > 0 {
			return true
		}
	}
	return false
}

func (t *trial) finalState() spec.State {
	state := maps.Clone(t.scenario.State)
	for _, table := range t.Tables {
		state[table.Name] = table.After
	}
	return state
}

// playReference makes the calls on a fresh world. Each change that fired in the trial does so after as many writes as it did there.
func (t *trial) playReference(calls []spec.ReferenceCall) (*world.World, error) {
	w, effects, changes := world.New(t.scenario.State, t.Seed), []any{}, t.Changes
	apply := func(c *record.Call, simulation *spec.Simulation) (*spec.Reject, error) {
		draft := w.Draft(condition.Env{
			"args": c.Args, "tool": c.Tool, "effect": c.Effect, "agent": c.Agent, "role": t.suite.Agents[c.Agent].Role,
			"effects": effects, "var": t.suite.Vars, "matrix": t.scenario.Matrix,
		})
		draft.Define(simulation.Locals)
		if reject, err := draft.Reject(simulation.Rejects); reject != nil || err != nil {
			return reject, err
		}
		if err := draft.Apply(simulation.Steps); err != nil {
			return nil, err
		}
		draft.Commit()
		return nil, nil
	}
	for i := 0; ; i++ {
		for ; len(changes) > 0 && (i == len(calls) || t.writesBefore(changes[0]) <= len(effects)); changes = changes[1:] {
			at := slices.IndexFunc(t.scenario.Changes, func(c *spec.Change) bool { return c.Name == changes[0].Name })
			if _, err := apply(t.all[changes[0].Call-1], &spec.Simulation{Steps: t.scenario.Changes[at].Steps}); err != nil {
				return nil, fmt.Errorf("the change %s cannot be made to the reference's state: %w", changes[0].Name, err)
			}
		}
		if i == len(calls) {
			return w, nil
		}
		tool := calls[i].Tool
		c := &record.Call{Tool: tool.Name, Effect: string(tool.Effect), Agent: t.scenario.Agent.Name, Args: calls[i].Args, Committed: tool.Writes()}
		if changesTables(tool) {
			if reject, err := apply(c, tool.Simulation); err != nil {
				return nil, fmt.Errorf("call %d of the reference, to %s, cannot be made: %w", i+1, tool.Name, err)
			} else if reject != nil {
				return nil, fmt.Errorf("%s rejects call %d of the reference with %s; mend that call, or remove it", tool.Name, i+1, reject.Code)
			}
		}
		if c.Committed {
			effects = append(effects, facts.Call(c))
		}
	}
}

func (t *trial) writesBefore(change record.Change) int {
	at := t.commitTimes()
	return sort.Search(len(at), func(i int) bool { return at[i] > change.AtMS })
}

func (t *trial) findCommitTimes() (at []float64) {
	for _, c := range t.inCommitOrder(committed) {
		at = append(at, c.AppliedMS)
	}
	return at
}

func changesTables(tool *spec.Tool) bool {
	return !tool.Real() && tool.Simulation != nil && len(tool.Simulation.Steps) > 0
}

// tracelessWrites compares by identity the writes that no table can show, unless effects counts them.
func (t *trial) tracelessWrites(f *findings, e *spec.Expected[[]spec.ReferenceCall]) {
	traceless := func(tool *spec.Tool) bool { return t.needsNaming(tool) && !changesTables(tool) }
	intent := func(tool *spec.Tool, args map[string]any) string { return tool.Name + tool.IdentityOf(args) }
	made, referenced := map[string]bool{}, map[*spec.Tool]bool{}
	wanted := map[string]int{} // the last place in the reference, from 1
	for i, c := range e.Want {
		wanted[intent(c.Tool, c.Args)], referenced[c.Tool] = i+1, true
	}
	for _, c := range t.where(committed) {
		// A write that was undone counts only where the reference undoes it too.
		key := intent(t.tool(c), c.Args)
		if undo := t.undoing().undoneBy[c]; undo == nil || wanted[intent(t.tool(undo), undo.Args)] > wanted[key] {
			made[key] = true
		}
	}
	for _, c := range t.doubts() {
		f.unjudged("reference", e.Source, []*record.Call{c}, inDoubt([]*record.Call{c}, "it cannot be compared with the reference").message)
		made[intent(t.tool(c), c.Args)] = true
	}
	for _, c := range e.Want {
		if traceless(c.Tool) && !made[intent(c.Tool, c.Args)] {
			f.fail("reference", e.Source, nil, "%s%s never committed or was undone, and the reference has it", c.Tool.Name, t.intentOf(c.Tool, c.Args))
		}
	}
	for _, c := range t.lastingWrites() {
		tool := t.tool(c)
		if traceless(tool) && wanted[intent(tool, c.Args)] == 0 && (t.scenario.Expect.Effects == nil || referenced[tool]) {
			f.fail("reference", e.Source, []*record.Call{c}, "%s%s committed, and the reference does not have it: %s", c.Tool, t.intent(c), cite(c))
			f.last().ExtraWrite = true
			return
		}
	}
}
