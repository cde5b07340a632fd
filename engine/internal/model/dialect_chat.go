package model

import (
	"maps"
	"slices"
	"strings"
)

type chatDialect struct{}

// legacyID stands before a function's name for the id that the older function_call lacks.
const legacyID = "function:"

func (chatDialect) conversationField() string { return "messages" }

func firstChoice(document object) object {
	if choices := asList(document["choices"]); len(choices) > 0 {
		return asObject(choices[0])
	}
	return nil
}

func (chatDialect) read(documents []object) (calls []toolCall, turn []any) {
	message := chatMessage(documents)
	for i, item := range asList(message["tool_calls"]) {
		call := toolCall{id: asText(asObject(item)["id"]), index: i, item: asObject(item)}
		if custom := asObject(call.item["custom"]); custom != nil {
			call.name, call.args = asText(custom["name"]), freeText(custom["input"])
		} else {
			call.name, call.args = nameAndArguments(asObject(call.item["function"]))
		}
		calls = append(calls, call)
	}
	if function := asObject(message["function_call"]); function != nil && calls == nil {
		name, args := nameAndArguments(function)
		calls = append(calls, toolCall{id: legacyID + name, name: name, args: args})
	}
	said := object{"role": "assistant"}
	for _, field := range []string{"content", "reasoning_content", "tool_calls", "function_call"} {
		if message[field] != nil {
			said[field] = message[field]
		}
	}
	return calls, []any{said}
}

func nameAndArguments(function object) (name, args string) {
	if parsed := asObject(function["arguments"]); parsed != nil { // as some local servers give them
		return asText(function["name"]), string(encode(parsed))
	}
	return asText(function["name"]), asText(function["arguments"])
}

// chatMessage returns a plain answer's message, or puts a streamed one together.
func chatMessage(documents []object) object {
	type partial struct {
		item   object
		pieces pieces
	}
	var calls []*partial
	message, text, legacy, open := object{}, pieces{}, pieces{}, map[int]*partial{}
	for _, document := range documents {
		choice := firstChoice(document)
		if whole := asObject(choice["message"]); whole != nil && choice["delta"] == nil {
			return whole
		}
		delta := asObject(choice["delta"])
		text.add(delta, "content", "reasoning_content")
		legacy.add(asObject(delta["function_call"]), "name", "arguments")
		for _, item := range asList(delta["tool_calls"]) {
			part := asObject(item)
			body := with(asObject(part["function"]), asObject(part["custom"]))
			index := asIndex(part["index"])
			// Some servers give every call the index 0, and some repeat the name in each piece.
			if c := open[index]; c == nil || asText(part["id"]) != "" && part["id"] != asText(c.item["id"]) && asText(body["name"]) != "" {
				open[index] = &partial{with(object{"type": "function"}, part), pieces{}}
				calls = append(calls, open[index])
			}
			c := open[index]
			if name := c.pieces["name"]; name == nil || name.String() != body["name"] {
				c.pieces.add(body, "name")
			}
			_, body["arguments"] = nameAndArguments(body)
			c.pieces.add(body, "arguments", "input")
		}
	}
	text.copyTo(message)
	if len(legacy) > 0 {
		message["function_call"] = object{}
		legacy.copyTo(asObject(message["function_call"]))
	}
	for _, c := range calls {
		kind, body := "function", object{"arguments": ""}
		if c.item["custom"] != nil {
			kind, body = "custom", object{"input": ""}
		}
		c.pieces.copyTo(body)
		c.item[kind] = body
		delete(c.item, "index")
		message["tool_calls"] = append(asList(message["tool_calls"]), c.item)
	}
	return message
}

// remove gives a stream's remaining calls whole, in the chunk where the first call began.
func (chatDialect) remove(documents []object, indexes []int) {
	message := chatMessage(documents)
	removeItems(message, "tool_calls", indexes)
	delete(message, "function_call")
	var kept []any
	for i, item := range asList(message["tool_calls"]) {
		kept = append(kept, with(asObject(item), object{"index": i}))
	}
	for _, document := range documents {
		delta := asObject(firstChoice(document)["delta"])
		hadCalls := len(asList(delta["tool_calls"])) > 0
		maps.DeleteFunc(delta, func(field string, _ any) bool { return field == "tool_calls" || field == "function_call" })
		if hadCalls && kept != nil {
			delta["tool_calls"], kept = kept, nil
		}
	}
}

func (chatDialect) callsIn(message object) (ids []string) {
	for _, item := range asList(message["tool_calls"]) {
		ids = append(ids, asText(asObject(item)["id"]))
	}
	if function := asObject(message["function_call"]); function != nil {
		ids = append(ids, legacyID+asText(function["name"]))
	}
	return ids
}

func (chatDialect) resultsIn(message object) []toolResult {
	switch message["role"] {
	case "tool":
		return []toolResult{{asText(message["tool_call_id"]), message, "content"}}
	case "function":
		return []toolResult{{legacyID + asText(message["name"]), message, "content"}}
	}
	return nil
}

func (chatDialect) results(withheld []withheldCall) (results []any) {
	for _, c := range withheld {
		if c.item == nil {
			results = append(results, object{"role": "function", "name": strings.TrimPrefix(c.id, legacyID), "content": c.told})
		} else {
			results = append(results, object{"role": "tool", "tool_call_id": c.id, "content": c.told})
		}
	}
	return results
}

func (chatDialect) addCalls(message object, withheld []withheldCall) []any {
	leading, trailing := itemsOf(withheld)
	message["tool_calls"] = slices.Concat(leading, asList(message["tool_calls"]), trailing)
	return []any{message}
}

func (d chatDialect) addResults(message object, withheld []withheldCall) []any {
	return append(d.results(withheld), message)
}

// itemsOf splits withheld calls into those that came before the first call that the agent got, and the rest.
func itemsOf(withheld []withheldCall) (leading, trailing []any) {
	for _, c := range withheld {
		if c.leads {
			leading = append(leading, c.item)
		} else {
			trailing = append(trailing, c.item)
		}
	}
	return leading, trailing
}
