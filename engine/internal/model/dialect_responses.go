package model

import (
	"maps"
	"slices"
)

type responsesDialect struct{}

func (responsesDialect) conversationField() string { return "input" }

func isCallItem(item object) bool {
	return item["type"] == "function_call" || item["type"] == "custom_tool_call"
}

// read leaves all but the calls out of the turn, and their ids too: the API refuses ids that it has not stored.
func (responsesDialect) read(documents []object) (calls []toolCall, turn []any) {
	items := map[int]object{}
	for _, document := range documents {
		if item := asObject(document["item"]); item != nil {
			items[asIndex(document["output_index"])] = item
		}
		for i, item := range slices.Concat(asList(document["output"]), asList(asObject(document["response"])["output"])) {
			items[i] = asObject(item)
		}
	}
	for _, index := range slices.Sorted(maps.Keys(items)) {
		if item := items[index]; isCallItem(item) {
			call := toolCall{id: asText(item["call_id"]), index: index, item: item}
			if call.name, call.args = nameAndArguments(item); item["type"] == "custom_tool_call" {
				call.args = freeText(item["input"])
			}
			calls, turn = append(calls, call), append(turn, withoutID(item))
		}
	}
	return calls, turn
}

func withoutID(item object) object {
	item = maps.Clone(item)
	delete(item, "id")
	return item
}

func (responsesDialect) remove(documents []object, indexes []int) {
	for _, document := range documents {
		removeItems(document, "output", indexes)
		removeItems(asObject(document["response"]), "output", indexes)
	}
	renumber(documents, "output_index", indexes)
}

// callsIn gives the item's own id for a reference.
func (responsesDialect) callsIn(item object) []string {
	switch {
	case isCallItem(item):
		return []string{asText(item["call_id"])}
	case item["type"] == "item_reference" || item["type"] == nil && item["role"] == nil:
		return []string{asText(item["id"])}
	}
	return nil
}

func (responsesDialect) resultsIn(item object) []toolResult {
	if item["type"] == "function_call_output" || item["type"] == "custom_tool_call_output" {
		return []toolResult{{asText(item["call_id"]), item, "output"}}
	}
	return nil
}

func (responsesDialect) results(withheld []withheldCall) (results []any) {
	for _, c := range withheld {
		results = append(results, object{"type": asText(c.item["type"]) + "_output", "call_id": c.id, "output": c.told})
	}
	return results
}

// addCalls keeps the first call first, and ids if the agent does: a reasoning item must be followed by the item that followed it.
func (responsesDialect) addCalls(sibling object, withheld []withheldCall) []any {
	withheld = slices.Clone(withheld)
	for i := range withheld {
		if sibling["id"] == nil {
			withheld[i].item = withoutID(withheld[i].item)
		}
	}
	leading, trailing := itemsOf(withheld)
	return slices.Concat(leading, []any{sibling}, trailing)
}

func (d responsesDialect) addResults(sibling object, withheld []withheldCall) []any {
	return append(d.results(withheld), sibling)
}
