package spec

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/preflight/preflight/spec/condition"
)

func decodeState(b *block) {
	for _, table := range sortedKeys(b.syntax.Body.Attributes) {
		if _, ok := b.state[table]; ok {
			b.fail(b.syntax.Body.Attributes[table].NameRange, fmt.Sprintf("duplicate table %q", table), "Another state block has it. Merge the two.")
		}
		b.rowTypes[table] = condition.Null
		b.state[table] = b.rows(b.place(table), table, b.data(table))
	}
}

// decodeScenarioState returns the suite's tables, less those that the scenario replaces.
func decodeScenarioState(b *block) State {
	var state State
	replace := func(at hcl.Range, table string, rows any) {
		if state == nil {
			state = maps.Clone(b.state)
		}
		if b.knownTable(at, table) {
			state[table] = b.rows(at, table, rows)
		}
	}
	for table, rows := range b.object("state") {
		replace(b.placeOf("state", table), table, rows)
	}
	b.each("state", single, func(b *block) {
		for _, table := range sortedKeys(b.syntax.Body.Attributes) {
			replace(b.syntax.Body.Attributes[table].NameRange, table, b.data(table))
		}
	})
	if state == nil {
		return b.state
	}
	return state
}

func (l *loader) knownTable(at hcl.Range, table string) bool {
	_, ok := l.state[table]
	return ok || l.known(at, "table", table, sortedKeys(l.state))
}

func (l *loader) rows(at hcl.Range, table string, data any) []any {
	if data == nil {
		return []any{}
	}
	rows, ok := data.([]any)
	for _, row := range rows {
		if _, isObject := row.(map[string]any); !isObject {
			ok = false
			break
		}
		l.rowTypes[table] = condition.Merge(l.rowTypes[table], condition.Of(row, condition.Doubted))
	}
	if !ok {
		l.fail(at, fmt.Sprintf("table %q is not a list of objects", table), `Write %s = [{ id = "a" }], or [] for an empty table.`, table)
	}
	return slices.Clip(rows)
}

func decodeSimulation(b *block, tool *Tool) {
	locals, seen := decodeSimulationLocals(b, b.callScope(tool.Name).with(condition.Fields{condition.NewID: nil}))
	simulation := &Simulation{Locals: locals, Steps: decodeSteps(b, seen), Result: b.expr("result", seen, condition.WantAny, "")}
	simulation.Emits = decodeEmits(b, seen)
	simulation.Reply = decodeReply(b)
	b.each("reject", labelled, func(b *block) { simulation.Rejects = append(simulation.Rejects, decodeReject(b, seen)) })
	if tool.Effect == Read && len(simulation.Steps) > 0 {
		b.fail(b.syntax.DefRange(), fmt.Sprintf("the read tool %q changes state", tool.Name),
			`Make its effect "write", or remove its insert, update and delete blocks.`)
	}
	tool.Simulation, b.callLocals = simulation, nil
}

func decodeSteps(b *block, seen scope) []Step {
	var steps []Step
	b.eachOf([]string{"insert", "update", "delete"}, labelled, func(b *block) {
		step := Step{Op: b.syntax.Type, Table: b.label}
		fills := ""
		if b.knownTable(b.syntax.LabelRanges[0], step.Table) {
			fills = step.Table
		}
		l := b.loader
		withRow := func() condition.Fields { return seen.with(condition.Fields{"row": l.rowType(step.Table)})() }
		switch step.Op {
		case "insert":
			b.require("value")
			step.Value = b.expr("value", seen, condition.WantObject, fills)
		case "update":
			b.require("set")
			step.Where, step.Value = b.condition("where", withRow), b.expr("set", withRow, condition.WantObject, fills)
		case "delete":
			step.Where = b.condition("where", withRow)
		}
		steps = append(steps, step)
	})
	return steps
}
