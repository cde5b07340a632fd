package judge

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// An undoTarget is a write, with the values by which an undo can name it.
type undoTarget struct {
	call   *record.Call
	tool   *spec.Tool
	values valueSet
	// result holds the result's top level, and fields its values at any depth.
	result map[string]any
	fields fieldValues
	// ownIDs are the result's outermost `id` fields. Without any, words are those of its texts.
	ownIDs, words valueSet
	// sources and amounts are arguments that name the write only under their own names:
	// what a copy read from, and numbers such as nights = 2.
	sources, amounts valueSet
}

var (
	isSource      = regexp.MustCompile(`^(?:src|source|from)(?:$|[_A-Z-])`).MatchString
	isDestination = regexp.MustCompile(`^(?:dst|dest|destination|target|to)(?:$|[_A-Z-])`).MatchString
	isReference   = regexp.MustCompile(`(?i)(?:ref|reference|number|confirmation|code|key|token|uuid|sid|slug|url)$`).MatchString
)

func (t *trial) findUndoTarget(c *record.Call) *undoTarget {
	tool, result := t.tool(c), trueResult(c)
	e := &undoTarget{call: c, tool: tool, values: effectValues(c), fields: fieldsIn(result), ownIDs: outermostIDs(result), amounts: valueSet{}}
	e.result, _ = result.(map[string]any)
	if len(e.ownIDs) > 1 { // one that the write was given is its customer's, say
		given, made := valuesIn(c.Args), maps.Clone(e.ownIDs)
		if maps.DeleteFunc(made, func(id string, _ bool) bool { return given[id] }); len(made) > 0 {
			e.ownIDs = made
		}
	}
	if len(e.ownIDs) == 0 {
		e.words = wordsIn(result)
	}
	if len(only(c.Args, isDestination)) > 0 {
		e.sources = valuesIn(only(c.Args, isSource))
		others := valuesIn(only(c.Args, func(name string) bool { return !isSource(name) }), e.result["id"])
		maps.DeleteFunc(e.sources, func(value string, _ bool) bool { return others[value] })
	}
	if len(e.ownIDs) > 0 {
		keys := valuesIn(only(c.Args, func(name string) bool { return isID(name) || isReference(name) || slices.Contains(tool.Identity, name) }))
		for value := range valuesIn(c.Args) {
			e.amounts[value] = strings.Trim(value, "0123456789.") == "" && !keys[value] && !e.ownIDs[value]
		}
	}
	return e
}

// effectValues are all those that an undo of the effect may give.
func effectValues(effect *record.Call) valueSet {
	result := trueResult(effect)
	values := valuesIn(effect.Args, result)
	if len(outermostIDs(result)) == 0 {
		maps.Copy(values, wordsIn(result))
	}
	return values
}

// outermostIDs returns the `id` fields that are nested least: a booking's own, and not its customer's.
func outermostIDs(result any) valueSet {
	for level := []any{result}; len(level) > 0; {
		var ids, next []any
		for _, value := range level {
			switch v := value.(type) {
			case []any:
				next = append(next, v...)
			case map[string]any:
				ids, next = append(ids, v["id"]), slices.AppendSeq(next, maps.Values(v))
			}
		}
		if found := valuesIn(ids); len(found) > 0 {
			return found
		}
		level = next
	}
	return nil
}

func (t *trial) undoes(c, effect *record.Call) bool { return t.names(c, effect) >= 0 }

// names counts the undo's arguments that name the effect's arguments or result. It gives -1 if the undo is not about this effect.
func (t *trial) names(undo, effect *record.Call) (named int) {
	if t.tool(effect).CompensateWith != undo.Tool {
		return -1
	}
	e, about := t.undoTarget(effect), naming(t.tool(undo), undo.Args)
	if !agree(about, effect.Args, func(name string) bool {
		return e.tool.Identifies(name) || isID(name) && e.result[name] == nil && name != "id"
	}) || !agree(about, e.result, func(name string) bool { return isID(name) && name != "id" }) {
		return -1
	}
	given, strays := valuesIn(about), fieldValues{}
	for name, value := range about {
		if values := valuesIn(value); e.namedBy(name, values) {
			named++
		} else if len(values) > 0 {
			strays[name] = values
		}
	}
	whole := e.identifiedBy(given)
	switch {
	case !agree(about, e.result, func(name string) bool { return name == "id" }):
		if whole && e.namedBy("id", valuesIn(about["id"])) {
			return 0 // DELETE /orders/{id}/reservation gives the order's id. An effect with that very id comes first.
		}
		return -1
	case !given.meets(e.ownIDs) && e.contradictedBy(strays, whole):
		return -1 // it shares a customer, say, but gives another id than the effect's
	case effect.Partial && !whole && t.wereThereAtStart(e.tool, strays):
		return -1
	case named == 0 && len(given) > 0 && (!e.resultIsUnknown() || given.meets(e.sources)):
		return -1
	}
	return named
}

func (e *undoTarget) namedBy(name string, values valueSet) bool {
	for value := range values {
		if e.values[value] && !e.sources[value] && (!e.amounts[value] || !isID(name)) {
			return true
		}
	}
	return values.meets(valuesIn(e.call.Args[name], e.result[name]))
}

// identifiedBy reports whether the values give the whole of the write's identity.
func (e *undoTarget) identifiedBy(given valueSet) bool {
	identity := naming(e.tool, e.call.Args)
	for _, value := range identity {
		if !given.meets(valuesIn(value)) {
			return false
		}
	}
	return len(identity) > 0
}

// contradictedBy reports whether one of an undo's arguments that name nothing of the write is another record's id.
// Where the undo gives the whole identity, only the plainest signs count: it may carry a reference of its own.
func (e *undoTarget) contradictedBy(strays fieldValues, whole bool) bool {
	for name, values := range strays {
		inResult := len(e.fields[foldName(name)]) > 0
		if isID(name) && (inResult || e.result["id"] != nil) {
			return true
		}
		if !whole && (isReference(name) && inResult || isID(name) && (len(e.ownIDs) > 0 || sameSeries(values, e.words))) {
			return true
		}
	}
	return false
}

// resultIsUnknown reports whether the write did not finish and may have left something, which an undo cannot name by its result.
func (e *undoTarget) resultIsUnknown() bool {
	return !e.call.Applied && (e.call.Partial || e.call.Uncertain || e.call.Unknown())
}

// wereThereAtStart reports whether the ids among the arguments are all of rows that the tool's tables had before it inserted any.
func (t *trial) wereThereAtStart(tool *spec.Tool, args fieldValues) (found bool) {
	old := t.oldRows(tool)
	for name, values := range args {
		if !isID(name) && !isReference(name) {
			continue
		} else if !old["id"].meets(values) && !old[foldName(name)].meets(values) {
			return false
		}
		found = true
	}
	return found
}

func (t *trial) findOldRows(tool *spec.Tool) fieldValues {
	var tables []any
	if tool.Simulation != nil {
		for _, step := range tool.Simulation.Steps {
			if step.Op == "insert" {
				tables = append(tables, t.scenario.State[step.Table])
			}
		}
	}
	return fieldsIn(tables)
}
